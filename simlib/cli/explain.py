"""`simlib explain`."""

from argparse import ArgumentParser, Namespace

from simlib.analysis.logs.explanation import SHOWN_COMPACTIONS, explain
from simlib.cli.options import add_config, add_json
from simlib.cli.output import print_facts, print_json, print_line


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("log", nargs="?", metavar="LOG", help="a log (default: your newest)")
    add_config(parser)
    every = f"every compaction, not only the last {SHOWN_COMPACTIONS}"
    parser.add_argument("--all", action="store_true", help=every)
    parser.add_argument("--text", action="store_true", help="quote how the largest items begin")
    add_json(parser)


def execute(options: Namespace) -> None:
    explanation = explain(options.log, options.config, options.profile, text=options.text)
    if options.json:
        print_json(explanation.to_dict())
        return
    for heading, rows in explanation.sections(None if options.all else SHOWN_COMPACTIONS):
        print(heading)  # Unwrapped, so that a path can be copied.
        print_facts([(f"  {label:<10}", text) for label, text in rows])
        print_line()
