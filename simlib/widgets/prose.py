"""What a notebook shows between its panels: folded answers, tables and the rules' source."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from inspect import getdoc, getmodule, getsource
from typing import Any

from IPython.display import HTML, Markdown

from simlib.model.display import html_table


def reveal(text: str, title: str = "Answer") -> Any:
    """Plain text that stays folded until the reader opens it."""
    opening = f"<details class='tex2jax_ignore mathjax_ignore'><summary>{escape(title)}</summary>"
    return HTML(f"{opening}<p>{escape(text)}</p></details>")  # type: ignore[no-untyped-call]


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Any:
    return HTML(html_table(header, rows))  # type: ignore[no-untyped-call]


def show_rule(*rules: Callable[..., Any]) -> Any:
    """The source that the simulator really runs, and the files of Codex that it mirrors."""
    source = "\n\n".join(getsource(rule) for rule in rules)
    origins = dict.fromkeys(f"`{rule.__module__}`{mirrored(rule)}" for rule in rules)
    return Markdown(f"```python\n{source}```\nFrom {'; '.join(origins)}.")  # type: ignore[no-untyped-call]


def mirrored(rule: Callable[..., Any]) -> str:
    documentation = f"{getdoc(getmodule(rule))}\n{getdoc(rule)}"
    files = documentation.partition("Mirrors ")[2].partition(".rs.")[0]
    return f", which mirrors Codex's `{' '.join(files.split())}.rs`" if files else ""
