"""`simlib limits`."""

from argparse import ArgumentParser, Namespace

from simlib.analysis.limits import limits
from simlib.cli.options import add_config, add_json
from simlib.cli.output import print_facts, print_json, print_line


def add_arguments(parser: ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--model", help="in place of the config's model")
    parser.add_argument("--window", type=int, metavar="TOKENS", help="as model_context_window")
    parser.add_argument("--limit", type=int, metavar="TOKENS", help="as the auto-compact limit")
    parser.add_argument("--route", help="local, remote or token_budget, whatever the provider")
    add_json(parser)


def execute(options: Namespace) -> None:
    given = {name: getattr(options, name) for name in ("model", "window", "limit", "route")}
    settings = {name: value for name, value in given.items() if value is not None}
    report = limits(options.config, profile=options.profile, **settings)
    if options.json:
        print_json(report.to_dict())
        return
    print_facts(report.rows())
    for name, text in report.note_rows():
        print_line()
        print_line(f"{name}: {text}")
