"""`simlib lab`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from simlib.analysis.progress import notify
from simlib.formats.notebooks import notebook_folder


def add_arguments(parser: ArgumentParser) -> None:
    where = "default: the checkout's own, or ./simlib-notebooks"
    parser.add_argument("--folder", type=Path, help=f"where to copy the notebooks ({where})")
    parser.epilog = "Any other option, such as --no-browser or --port=8899, goes to JupyterLab."


def execute(options: Namespace) -> None:
    from jupyterlab.labapp import LabApp

    folder, edited = notebook_folder(options.folder)
    if edited:
        notify(f"kept your own {', '.join(edited)}; delete a notebook to get ours back")
    first = min(folder.glob("01-*.ipynb")).name
    start = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{first}"]
    sys.argv[1:] = []  # Jupyter's extensions read the command line again.
    LabApp.launch_instance([*start, *options.jupyter_arguments])
