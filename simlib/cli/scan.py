"""`simlib scan`."""

from argparse import ArgumentParser, Namespace

from simlib.analysis.logs.scan import scan
from simlib.cli.options import add_config, add_json
from simlib.cli.output import print_facts, print_json, print_line


def add_arguments(parser: ArgumentParser) -> None:
    home = "a Codex home, or any folder of logs (default: your own)"
    parser.add_argument("home", nargs="?", metavar="CODEX_HOME", help=home)
    add_config(parser)
    add_json(parser)


def execute(options: Namespace) -> None:
    result = scan(options.home, options.config, options.profile)
    if options.json:
        print_json(result.to_dict())
        return
    print_facts(result.rows())
    if result.worth_a_look:
        print_line()
        print_line("Worth a look, with simlib explain LOG:")
    for path, why in result.look_rows():
        print(f"  {path}\n    {why}")
