"""`simlib sweep`."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

import msgspec

from simlib.analysis.sweeps.axes import refuse_above_limit
from simlib.analysis.sweeps.result import Sweep
from simlib.analysis.sweeps.run import sweep
from simlib.analysis.sweeps.sources import scenario_from
from simlib.analysis.workloads import PRESETS
from simlib.cli.options import add_config, add_json, add_prices
from simlib.cli.output import print_line, print_table
from simlib.formats.ranges import Span, parse_axis
from simlib.formats.validation import refusal

COLUMNS = {
    "requests": "requests",
    "compactions": "compactions",
    "input_tokens": "input tokens",
    "peak_tokens": "peak",
    "cost": "cost ($)",
}


def add_arguments(parser: ArgumentParser) -> None:
    what = f"a scenario file, a Codex log, or a workload ({', '.join(PRESETS)})"
    parser.add_argument("sources", nargs="+", metavar="SCENARIO_OR_LOG", help=what)
    how = "KEY=FROM:TO:COUNT or KEY=A,B, as in limit=100k:240k:8 or route=local,remote"
    parser.add_argument("--vary", action="append", required=True, metavar="KEY=VALUES", help=how)
    add_config(parser)
    add_prices(parser)
    add_json(parser)


def execute(options: Namespace) -> None:
    axes = axes_in(options.vary)
    reading = (options.config, options.profile, options.prices)
    sessions = {source: scenario_from(source, *reading) for source in options.sources}
    result = sweep(sessions if len(sessions) > 1 else sessions[options.sources[0]], axes)
    if options.json:
        encode = msgspec.json.Encoder().encode
        sys.stdout.buffer.writelines(encode(record) + b"\n" for record in result)
    else:
        print_sweep(result)


def axes_in(texts: list[str]) -> dict[str, list[Any]]:
    axes: dict[str, Span | list[Any]] = {}
    for key, values in map(parse_axis, texts):
        if axes.setdefault(key, values) is not values:
            raise refusal("", key, "this setting is varied twice")
    refuse_above_limit(v.size if isinstance(v, Span) else len(v) for v in axes.values())
    return {key: v.values() if isinstance(v, Span) else v for key, v in axes.items()}


def print_sweep(result: Sweep) -> None:
    names = (*result.axes, *COLUMNS)
    rows = ([*(record[name] for name in names), trouble_in(record)] for record in result)
    print_table((*result.axes, *COLUMNS.values(), "trouble"), rows)
    if not result["complete"].all():
        print_line("A run that was cut short lost part of its script, so its totals are too low.")


def trouble_in(record: dict[str, Any]) -> str:
    troubles = {
        "loops": record["looping"],
        "overflows": record["overflows"],
        "cut short": not record["complete"],
    }
    return ", ".join(name for name, present in troubles.items() if present)
