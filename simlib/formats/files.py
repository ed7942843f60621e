"""Reading and writing a file, and finding those that ship with the package."""

import json
import os
from pathlib import Path
from typing import Any

from simlib.model.errors import InputError

Pathish = str | os.PathLike[str]
PACKAGE = Path(__file__).resolve().parent.parent


def shipped(folder: str) -> Path:
    """`data` or `notebooks`: inside the package when installed, beside it in a checkout."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parent / folder


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


def refuse_codex_home(target: Path) -> None:
    if target.resolve().is_relative_to(codex_home().resolve()):
        raise InputError(f"{target}: simlib never writes under CODEX_HOME; choose another place")


def write_page(path: Pathish, html: str) -> Path:
    """Write a page. A slip of the hand must not overwrite a log or a config."""
    target = Path(path).expanduser()
    refuse_codex_home(target)
    if target.suffix.lower() not in (".html", ".htm") and target.exists():
        raise InputError(f"{path}: exists and is no .html file; choose another name")
    try:
        target.write_text(html, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return target


def read_text(path: Pathish) -> str:
    try:
        return Path(path).expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_json(path: Pathish) -> Any:
    """By `json`, which names the line of a mistake and can see a key that is given twice."""
    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=without_repeats, parse_float=whole_if_it_can)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path}: {place}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def whole_if_it_can(text: str) -> float | int:
    """A size such as 4e4 or 40000.0, which is how many programs write one."""
    number = float(text)
    return int(number) if number.is_integer() else number


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key `{key}` is given twice in one object")
            seen.add(key)
    return table
