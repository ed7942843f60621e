"""How results show in a notebook. Every value is escaped, so users' text stays text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

Row = TypeVar("Row", covariant=True)

SHOWN_ROWS = 16


def cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) and not hasattr(value, "name"):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
    return str(value)


def html_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    from html import escape  # Kept off the start-up of commands.

    def line(tag: str, cells: Iterable[object]) -> str:
        joined = "".join(
            f"<{tag} style='text-align:{'right' if isinstance(cell, int | float) else 'left'}'>"
            f"{escape(cell_text(cell))}</{tag}>"
            for cell in cells
        )
        return f"<tr>{joined}</tr>"

    head = f"<thead>{line('th', header)}</thead>" if header else ""
    body = "".join(line("td", row) for row in rows)
    # Both classes tell MathJax that a dollar sign in here is only a dollar sign.
    return f"<table class='tex2jax_ignore mathjax_ignore'>{head}<tbody>{body}</tbody></table>"


def html_facts(facts: Mapping[str, object]) -> str:
    return html_table((), ((name, value) for name, value in facts.items() if value != ""))


class Table(tuple[Row, ...], Generic[Row]):
    """A tuple of flat records. It goes straight into pandas or polars, and shows as a table."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        if not self:
            return "<em>no records</em>"
        half = SHOWN_ROWS // 2
        rows: list[Any] = list(self if len(self) <= SHOWN_ROWS else self[:half] + self[-half:])
        names = [name for name in rows[0]._fields if any(is_shown(row, name) for row in rows)]
        cells = [[getattr(row, name) for name in names] for row in rows]
        if len(self) > SHOWN_ROWS:
            cells.insert(half, [f"… {len(self) - SHOWN_ROWS:,} more"])
        return html_table(names, cells)


def is_shown(row: object, name: str) -> bool:
    value = getattr(row, name)
    return value is not None and not isinstance(value, tuple)
