"""Run the notebooks and store a picture of each panel, so that they read without a kernel.

python -m tests.refresh_notebooks [NUMBER ...]
"""

import sys
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from PIL import Image

from tests.jupyter import NOTEBOOKS, WIDGET, chromium, close_notebook, execute, lab, run_in_lab
from tests.support import ROOT

README_PICTURES = {"01": "explore", "03": "learn", "11": "test"}  # Each one's first panel.


def picture(panel):
    """With a palette, at a third of the size."""
    panel.scroll_into_view_if_needed()
    panel.page.wait_for_timeout(400)
    small = BytesIO()
    shot = Image.open(BytesIO(panel.screenshot())).convert("RGB")
    shot.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        small, "png", optimize=True
    )
    return small.getvalue()


def refresh(path, page, address, folder):
    notebook = execute(path, folder)
    pictures = [picture(panel) for panel in run_in_lab(page, address, path.name).all()]
    close_notebook(page)
    for cell in notebook.cells:
        if cell.cell_type == "code":  # Notices such as that of a first compile are not results.
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    panels = [output for output in outputs if WIDGET in output.get("data", {})]
    for output, png in zip(panels, pictures, strict=True):
        output.data = {
            "image/png": b64encode(png).decode(),
            "text/plain": output.data["text/plain"],
        }
    notebook.metadata.language_info = {"name": "python"}
    text = nbformat.writes(notebook).replace(f"{ROOT}/", "")
    path.write_text(text + "\n")
    if name := README_PICTURES.get(path.name[:2]):
        (ROOT / "docs/pictures").mkdir(exist_ok=True)
        (ROOT / f"docs/pictures/{name}.png").write_bytes(pictures[0])
    print(f"{path.name}: {len(pictures)} pictures, {len(text) / 1000:.0f} kB")


if __name__ == "__main__":
    with (
        TemporaryDirectory() as scratch,
        lab(Path(scratch)) as address,
        chromium(height=1400) as page,
    ):
        for path in NOTEBOOKS:
            if path.name[:2] in sys.argv[1:] or not sys.argv[1:]:
                refresh(path, page, address, Path(scratch))
