"""A session as one HTML page that steps through it, with no network and nothing to install."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from simlib.analysis.sentences import four_moves, outcome_sentence, request_sentence
from simlib.engine.simulate import simulate
from simlib.figures.style import GROUPS
from simlib.figures.timelines import MAX_POINTS, Timeline
from simlib.formats.files import Pathish, write_page
from simlib.model.display import html_table
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace

Section = tuple[str, Sequence[tuple[str, str]]]


def export(
    session: Scenario | Trace,
    path: Pathish,
    title: str = "How Codex compacts this session",
    sections: Sequence[Section] = (),
) -> Path:
    """Write the page. `sections` are titled rows of plain text, shown under the figure."""
    trace = simulate(session) if isinstance(session, Scenario) else session
    template = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    page = template.substitute(
        title=escape(title),
        outcome=escape(outcome_sentence(trace)),
        sections="".join(
            f"<h2>{escape(name)}</h2>{html_table((), rows)}" for name, rows in sections
        ),
        plotly=get_plotlyjs(),
        session=to_json_plotly(frames(trace)).replace("<", "\\u003c"),
    )
    return write_page(path, page)


def frames(trace: Trace) -> dict[str, object]:
    """The whole figure, and for each stop on the way what the page says and shows there."""
    timeline = Timeline(trace)
    spec = timeline.spec(selected=0 if trace.compactions else None)
    compactions = range(min(len(trace.compactions), MAX_POINTS))
    for part in spec["data"]:
        part |= {axis: part[axis].tolist() for axis in "xy" if hasattr(part[axis], "tolist")}
    return {
        "spec": spec,
        "groups": len(GROUPS),
        "stops": [[n + 1, request_sentence(trace, n + 1)] for n in timeline.shown.tolist()],
        "compactions": [
            {
                "request": trace.compactions[index].request,
                "moves": four_moves(trace, index),
                "bars": [part["x"].tolist() for part in timeline.bars(0, index)],
            }
            for index in compactions
        ],
    }
