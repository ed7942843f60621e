"""Putting the notebooks where their reader can edit them."""

from pathlib import Path

from simlib.formats.files import PACKAGE, refuse_codex_home, shipped
from simlib.model.errors import InputError

DEFAULT_FOLDER = Path("simlib-notebooks")


def notebook_folder(wanted: Path | None) -> tuple[Path, list[str]]:
    """The folder to open, and the notebooks there that differ from ours and were left alone."""
    originals = shipped("notebooks")
    if wanted is None and originals.parent != PACKAGE:
        return originals, []
    folder = (wanted or DEFAULT_FOLDER).expanduser().resolve()
    refuse_codex_home(folder)
    edited = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for original in sorted(originals.glob("*.ipynb")):
            copy = folder / original.name
            if not copy.exists():
                copy.write_bytes(original.read_bytes())
            elif copy.read_bytes() != original.read_bytes():
                edited.append(copy.name)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    return folder, edited
