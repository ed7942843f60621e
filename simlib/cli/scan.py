"""`simlib scan`."""

import sys
from argparse import ArgumentParser, Namespace

from simlib.analysis.logs.scan import Scan, scan
from simlib.cli.options import add_config, add_json
from simlib.cli.output import print_facts, print_json, print_line


def add_arguments(parser: ArgumentParser) -> None:
    home = "a Codex home, or any folder of logs (default: your own)"
    parser.add_argument("home", nargs="?", metavar="CODEX_HOME", help=home)
    add_config(parser)
    add_json(parser)


def execute(options: Namespace) -> None:
    arguments = (options.home, options.config, options.profile)
    result = scan_with_bar(*arguments) if sys.stderr.isatty() else scan(*arguments)
    if options.json:
        print_json(result.to_dict())
        return
    print_facts(result.rows())
    if result.worth_a_look:
        print_line()
        print_line("Worth a look, with simlib explain LOG:")
    for path, why in result.look_rows():
        print(f"  {path}\n    {why}")


def scan_with_bar(home: str | None, config: str | None, profile: str | None) -> Scan:
    from rich.console import Console
    from rich.progress import Progress

    # No thread of its own refreshes the bar, since the scan forks its workers.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Reading logs", total=None)

        def advance(done: int, whole: int) -> None:
            moved = done * 100 // max(1, whole) > bar.tasks[0].percentage
            bar.update(task, completed=done, total=whole, refresh=moved)

        return scan(home, config, profile, progress=advance)
