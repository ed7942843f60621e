"""Finding logs, and reading their lines."""

import io
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from simlib.formats.files import Pathish, codex_home
from simlib.model.errors import InputError

SUFFIXES = (".jsonl", ".jsonl.zst")
FOLDERS = ("sessions", "archived_sessions")
MAX_LINE_BYTES = 256 * 2**20
BUFFER_BYTES = 2**18
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
LOG_OPENING = re.compile(rb'"(timestamp|payload)"\s*:')  # No scenario has either key.
UNREADABLE = b"?"  # Stands for a line that is too long, or for the rest of a broken archive.


def find_logs(home: Pathish | None = None) -> list[Path]:
    """The logs of a Codex home, or of any folder of them, the last written first."""
    root = codex_home() if home is None else Path(home).expanduser()
    if not root.is_dir():
        raise InputError(f"{root}: no such folder; name a Codex home, or set CODEX_HOME")
    found: dict[str, tuple[float, str]] = {}
    for top in [root / name for name in FOLDERS if (root / name).is_dir()] or [root]:
        for folder, _, names in os.walk(top):
            for name in sorted(names):  # A plain file goes before its half-written archive.
                if name.startswith("rollout") and name.endswith(SUFFIXES):
                    path = os.path.join(folder, name)
                    with suppress(OSError):  # Codex may have just moved it.
                        found.setdefault(identity(path), (os.path.getmtime(path), path))
    return [Path(path) for _, path in sorted(found.values(), reverse=True)]


def identity(path: str) -> str:
    """Codex's own names hold a thread's id, so two files of one such name are one log."""
    name = os.path.basename(path)
    return (name if re.search(r"[0-9a-f]{12}\.jsonl", name) else path).removesuffix(".zst")


def newest_log(home: Pathish | None = None) -> Path:
    if logs := find_logs(home):
        return logs[0]
    raise InputError(f"{home or codex_home()}: no Codex logs here; name one, or set CODEX_HOME")


def is_log(path: Pathish) -> bool:
    """Whether to read a file as a log rather than as a scenario, by its name or first bytes."""
    if str(path).endswith(SUFFIXES):
        return True
    try:
        with Path(path).expanduser().open("rb") as file:
            opening = file.read(200)
    except OSError:
        return False
    return opening.startswith(ZSTD_MAGIC) or LOG_OPENING.search(opening) is not None


class Neighbours:
    """Finds the log that a fork refers to. It lists a home only once, and only when asked."""

    def __init__(self, logs: list[Path] | None = None) -> None:
        self.by_id = None if logs is None else by_rollout_id(logs)

    def find(self, rollout_id: str, fork: Path) -> Path | None:
        if self.by_id is None:
            homes = (above.parent for above in fork.absolute().parents if above.name in FOLDERS)
            self.by_id = by_rollout_id(find_logs(next(homes, fork.parent)))
        return self.by_id.get(rollout_id)


def by_rollout_id(logs: list[Path]) -> dict[str, Path]:
    return {path.name.partition(".jsonl")[0][-36:]: path for path in logs}


def lines_of(path: Path) -> Iterator[bytes]:
    try:
        with io.BufferedReader(io.FileIO(path), BUFFER_BYTES) as file:
            yield from (unpacked if file.peek(4).startswith(ZSTD_MAGIC) else bounded)(file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def unpacked(file: "io.BufferedReader[Any]") -> Iterator[bytes]:
    import zstandard  # Kept off the start-up of commands.

    stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    try:
        yield from bounded(io.BufferedReader(stream, BUFFER_BYTES))
    except zstandard.ZstdError:
        yield UNREADABLE


def bounded(file: "io.BufferedReader[Any]") -> Iterator[bytes]:
    if file.peek(3).startswith(BOM_UTF8):
        file.read(3)
    while line := file.readline(MAX_LINE_BYTES):
        if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            while (line := file.readline(BUFFER_BYTES)) and not line.endswith(b"\n"):
                pass
            line = UNREADABLE
        yield line
