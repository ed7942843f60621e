"""Arguments in, tables or JSON out. A command's module is imported only when it runs."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from simlib.model.errors import InputError, printable

COMMANDS = {
    "lab": "Open the notebooks in JupyterLab.",
    "run": "Simulate scenario files.",
    "limits": "Show the limits in force under a config, and which keys have no effect.",
    "explain": "Say why each compaction in a log happened.",
    "scan": "Sum up all the logs in a Codex home.",
    "import": "Print a log as a scenario of sizes only.",
    "sweep": "Simulate every combination of some settings.",
    "advise": "Find the limit that would have served your sessions best.",
}
MODULES = {"import": "import_log"}


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> None:
    """Each command's module has `add_arguments(parser)` and `execute(options)`."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    parser = Parser(prog="simlib", description="An exact simulator of Codex's context compaction.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == words[0]:
            module = import_module(f"simlib.cli.{MODULES.get(name, name)}")
            module.add_arguments(command)
            command.set_defaults(execute=module.execute)
    options, surplus = parser.parse_known_args(words)
    if words[0] == "lab":
        options.jupyter_arguments = surplus
    elif surplus:
        parser.error(f"unrecognized arguments: {' '.join(surplus)}")
    try:
        options.execute(options)
        sys.stdout.flush()
    except InputError as error:
        parser.exit(2, f"simlib: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "simlib: stopped before the end\n")
    except BrokenPipeError:  # As under `| head`. Python would flush, and complain, again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
