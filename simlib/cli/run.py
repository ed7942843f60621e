"""`simlib run`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from simlib.analysis.sentences import outcome_sentence
from simlib.cli.options import add_html, add_json
from simlib.cli.output import print_json, print_line, print_table
from simlib.engine.simulate import simulate
from simlib.formats.scenarios import load
from simlib.model.collector import collector_paused
from simlib.model.errors import InputError
from simlib.model.trace import Trace

COLUMNS = {
    "window": "window",
    "step": "step",
    "request": "after request",
    "route": "route",
    "phase": "phase",
    "reason": "reason",
    "active_tokens": "counted",
    "limit": "limit",
    "meter": "% left",
    "recount": "afterwards",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenarios", nargs="+", metavar="SCENARIO", help="a scenario file")
    add_html(parser)
    add_json(parser)


@collector_paused()
def execute(options: Namespace) -> None:
    if options.html and len(options.scenarios) > 1:
        raise InputError("--html takes one scenario at a time")
    scenarios = [load(path) for path in options.scenarios]  # Refuse before anything is printed.
    for path, scenario in zip(options.scenarios, scenarios, strict=True):
        trace = simulate(scenario)
        if options.html:
            from simlib.figures.page import export

            export(trace, options.html)
        if options.json:
            print_json(as_json(trace))
        else:
            print_trace(path, trace)


def as_json(trace: Trace) -> dict[str, Any]:
    tables: dict[str, Any] = {
        "requests": trace.requests,
        "compactions": trace.compactions,
        "turns": trace.turns,
    }
    result: dict[str, Any] = {
        name: [
            {k: v for k, v in zip(row._fields, row, strict=True) if v is not None} for row in rows
        ]
        for name, rows in tables.items()
    }
    return result | {"totals": trace.totals._asdict(), "notes": trace.notes}


def print_trace(path: str, trace: Trace) -> None:
    print_line(f"{path}: {outcome_sentence(trace)}")
    if trace.compactions:
        rows = ([getattr(compaction, name) for name in COLUMNS] for compaction in trace.compactions)
        print_table(list(COLUMNS.values()), rows)
    for note in trace.notes:
        print_line(note)
    print_line()
