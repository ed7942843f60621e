"""`simlib import`."""

from argparse import ArgumentParser, Namespace

from simlib.analysis.logs.replay import scenario_of
from simlib.analysis.logs.session import open_session
from simlib.analysis.progress import notify
from simlib.cli.options import add_config
from simlib.formats.scenarios import dumps


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("log", nargs="?", metavar="LOG", help="a log (default: your newest)")
    add_config(parser)
    parser.add_argument("--json", action="store_true", help="the scenario is JSON in any case")


def execute(options: Namespace) -> None:
    session = open_session(options.log, options.config, options.profile)
    print(dumps(scenario_of(session)), end="")
    for note in session.notes:
        notify(note)
