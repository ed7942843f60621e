"""`simlib explain`."""

from argparse import ArgumentParser, Namespace

from simlib.analysis.logs.explanation import SHOWN_COMPACTIONS, explain
from simlib.cli.options import add_config, add_html, add_json
from simlib.cli.output import print_json, print_sections


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("log", nargs="?", metavar="LOG", help="a log (default: your newest)")
    add_config(parser)
    every = f"every compaction, not only the last {SHOWN_COMPACTIONS}"
    parser.add_argument("--all", action="store_true", help=every)
    parser.add_argument("--text", action="store_true", help="quote how the largest items begin")
    add_html(parser)
    add_json(parser)


def execute(options: Namespace) -> None:
    explanation = explain(options.log, options.config, options.profile, text=options.text)
    sections = explanation.sections(None if options.all else SHOWN_COMPACTIONS)
    if options.html:
        from simlib.figures.page import export

        (_, summary), *rest = sections  # A page gets passed on, so it names no folder.
        titled = [(explanation.path.name, summary), *rest]
        export(explanation.trace, options.html, "Why Codex compacted", titled)
    if options.json:
        print_json(explanation.to_dict())
    else:
        print_sections(sections)
