"""`simlib advise`."""

from argparse import ArgumentParser, Namespace

from simlib.analysis.advice.advise import NEWEST_LOGS, advise
from simlib.analysis.workloads import PRESETS
from simlib.cli.options import add_config, add_json, add_prices
from simlib.cli.output import print_json, print_line, print_sections
from simlib.model.errors import printable


def add_arguments(parser: ArgumentParser) -> None:
    home = "a Codex home, or any folder of logs (default: your own)"
    parser.add_argument("home", nargs="?", metavar="CODEX_HOME", help=home)
    presets = f"use generated sessions instead of logs: {', '.join(PRESETS)}"
    parser.add_argument("--workload", choices=PRESETS, metavar="PRESET", help=presets)
    parser.add_argument("--model", help="advise on this model only")
    parser.add_argument("--window", type=int, metavar="TOKENS", help="as model_context_window")
    reread = "tokens fetched again after each compaction (default: estimated)"
    parser.add_argument("--reread", type=int, dest="reread_tokens", metavar="TOKENS", help=reread)
    last = f"how many of the newest logs to replay (default: {NEWEST_LOGS})"
    parser.add_argument("--last", type=int, default=NEWEST_LOGS, metavar="N", help=last)
    add_config(parser)
    add_prices(parser)
    add_json(parser)


def execute(options: Namespace) -> None:
    names = ("workload", "model", "window", "reread_tokens", "prices", "last")
    choices = {name: getattr(options, name) for name in names}
    advice = advise(options.home, options.config, options.profile, **choices)
    if options.json:
        print_json(advice.to_dict())
        return
    print_sections(advice.sections())
    for heading, lines in advice.files():
        print_line(heading)
        print("", *map(printable, lines.splitlines()), "", sep="\n")
