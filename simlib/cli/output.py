"""Printing. Whatever a value holds, it reaches the terminal as plain text."""

import sys
from collections.abc import Iterable, Sequence
from shutil import get_terminal_size
from textwrap import wrap
from typing import Any

import msgspec

from simlib.model.display import cell_text
from simlib.model.errors import printable


def print_json(value: Any) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def print_line(text: str = "") -> None:
    print("\n".join(wrap(printable(text), get_terminal_size((100, 0)).columns)))


def print_facts(rows: Sequence[tuple[str, object]]) -> None:
    """Names on the left, wrapped text on the right."""
    indent = max((len(printable(name)) for name, _ in rows), default=0) + 2
    width = max(30, get_terminal_size((100, 0)).columns - indent)
    for name, value in rows:
        lines = wrap(printable(cell_text(value)), width, break_on_hyphens=False)
        print(printable(name).ljust(indent) + f"\n{' ' * indent}".join(lines))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers to the right, text to the left. No value is ever shortened to fit."""
    values = list(rows)
    texts = [[printable(cell_text(cell)) for cell in row] for row in (header, *values)]
    columns = range(len(header))
    widths = [max(len(row[column]) for row in texts) for column in columns]
    numeric = [any(isinstance(row[column], int | float) for row in values) for column in columns]
    texts.insert(1, ["-" * width for width in widths])
    for row in texts:
        cells = zip(row, widths, numeric, strict=True)
        print("  ".join(t.rjust(w) if right else t.ljust(w) for t, w, right in cells).rstrip())


def print_sections(sections: Iterable[tuple[str, Sequence[tuple[str, str]]]]) -> None:
    for heading, rows in sections:
        print(printable(heading))  # Unwrapped, so that a path can be copied.
        print_facts([(f"  {label:<10}", text) for label, text in rows])
        print_line()
