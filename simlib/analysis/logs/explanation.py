"""Why a real session compacted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simlib.analysis.logs.accounts import Account, accounts_of
from simlib.analysis.logs.session import open_session
from simlib.analysis.logs.tracing import trace_of
from simlib.analysis.logs.troubles import Trouble, troubles_of
from simlib.analysis.logs.wording import LEGEND, Row, account_rows, title
from simlib.analysis.sentences import outcome_sentence, sum_text
from simlib.formats.files import Pathish
from simlib.formats.logs.records import openings
from simlib.model.collector import collector_paused
from simlib.model.display import html_table
from simlib.model.errors import printable
from simlib.model.trace import Trace

SHOWN_COMPACTIONS = 10
OPENING_CHARACTERS = 60

Section = tuple[str, list[Row]]


@dataclass(frozen=True, repr=False)
class Explanation:
    path: Path
    version: str | None  # Of the Codex that began the session.
    trace: Trace
    accounts: tuple[Account, ...]  # One for each of `trace.compactions`.
    troubles: tuple[Trouble, ...]
    imputed: bool  # The log's reasoning was stripped, so its size is assumed.
    texts: Mapping[int, str] = field(default_factory=dict)  # By line; empty unless asked for.

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": printable(str(self.path)),
            "version": self.version,
            **self.trace.totals._asdict(),
            "compactions": [account.to_dict() for account in self.accounts],
            "failed_compactions": [each._asdict() for each in self.trace.failed_compactions],
            "troubles": [trouble._asdict() for trouble in self.troubles],
            "notes": list(self.trace.notes),
        } | ({"texts": dict(self.texts)} if self.texts else {})

    def summary_rows(self) -> list[Row]:
        trace = self.trace
        models = dict.fromkeys(turn.model for turn in trace.turns if turn.model)
        rows = [
            ("Codex", f"{self.version or 'unknown'}, with {', '.join(models) or 'no named model'}"),
            ("Totals", outcome_sentence(trace)),
        ]
        last = next((r for r in reversed(trace.requests) if r.active_tokens is not None), None)
        if last and last.limit is not None and last.window == current_window(trace):
            above = f" above a baseline of {last.baseline:,}" if last.baseline else ""
            limit = f"the limit is {last.limit:,}{above}"
            rows.append(("Last count", f"{sum_text(last)}; {limit} [inferred]"))
        if trace.compactions:
            source = "No log states its limit. It is today's, unless a note says otherwise"
            rows.append(("Limit", f"{source} [assumed]"))
        return rows + [("Note", note) for note in trace.notes]

    def rows(self, account: Account) -> list[Row]:
        """Plain (label, text) pairs for one compaction. An empty label continues the last."""
        return account_rows(account, self.imputed, self.texts)

    def sections(self, last: int | None = SHOWN_COMPACTIONS) -> list[Section]:
        """The whole explanation as titled rows: the session, its `last` compactions, troubles."""
        shown = self.accounts[::-1][:last][::-1]
        summary = self.summary_rows()
        if len(shown) < len(self.accounts):
            summary.append(
                ("Shown", f"the last {len(shown)} of {len(self.accounts):,} compactions")
            )
        return [
            (printable(str(self.path)), [*summary, ("Marks", LEGEND)]),
            *((title(account.compaction), self.rows(account)) for account in shown),
            *(
                (f"Trouble: {name}", [("Sign", evidence), ("Remedy", remedy)])
                for name, evidence, remedy in self.troubles
            ),
        ]

    def __repr__(self) -> str:
        return "\n\n".join(
            "\n".join([heading, *(f"  {label:<10} {printable(text)}" for label, text in rows)])
            for heading, rows in self.sections()
        )

    def _repr_html_(self) -> str:
        return "".join(html_table(("", heading), rows) for heading, rows in self.sections())


def current_window(trace: Trace) -> int:
    return trace.compactions[-1].window if trace.compactions else 0


@collector_paused()
def explain(
    path: Pathish | None = None,
    config: Pathish | None = None,
    profile: str | None = None,
    *,
    text: bool = False,
) -> Explanation:
    """Explain a log, by default the newest. Only with `text` does it quote the largest items."""
    session = open_session(path, config, profile)
    trace, log = trace_of(session), session.log
    accounts = accounts_of(session, trace)
    lines = {entry.line for account in accounts for entry in account.largest if entry.line}
    return Explanation(
        path=log.path,
        version=log.meta.cli_version,
        trace=trace,
        accounts=accounts,
        troubles=troubles_of(session, trace),
        imputed=session.ledger.imputed,
        texts=openings(log.path, lines, OPENING_CHARACTERS) if text else {},
    )
