// plotly draws a widget 700 px wide until the window is resized, so tell it that it was.
export default {
  render({ el }) {
    const observer = new ResizeObserver(([{ target }]) => {
      const drawing = target.querySelector(".main-svg");
      if (drawing && Math.abs(drawing.clientWidth - target.clientWidth) > 12) {
        window.dispatchEvent(new Event("resize"));
      }
    });
    const timer = setInterval(() => {
      const panel = el.closest(".simlib-panel");
      if (panel?.querySelector(".main-svg")) {
        clearInterval(timer);
        observer.observe(panel);
      }
    }, 100);
    return () => {
      clearInterval(timer);
      observer.disconnect();
    };
  },
};
