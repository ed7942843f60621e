"""Every log of a Codex home at a glance."""

import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from simlib.analysis.logs.circumstances import Rulebook
from simlib.analysis.logs.session import read_session
from simlib.analysis.logs.skim import NotRoutine, Skim
from simlib.analysis.logs.tracing import outline_of
from simlib.analysis.logs.troubles import troubles_of
from simlib.analysis.progress import cores, progress_bar
from simlib.analysis.sentences import counted
from simlib.formats.config import config_of, read_config
from simlib.formats.files import Pathish
from simlib.formats.logs.files import Neighbours, find_logs
from simlib.formats.logs.records import Log
from simlib.model.display import Table, html_table
from simlib.model.errors import InputError, printable
from simlib.model.scenario import Scenario

TOTALS = ("requests", "input_tokens", "cached_input_tokens", "output_tokens", "compactions")
WORTH_A_LOOK = 5
PARALLEL_BYTES = 20_000_000  # Below this, starting processes takes longer than it saves.
BATCHES_PER_WORKER = 16


class Summary(NamedTuple):
    """One log, without what it inherited."""

    path: str
    requests: int = 0
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0
    compactions: int = 0
    cost: float | None = None
    reasons: tuple[str, ...] = ()
    troubles: tuple[str, ...] = ()
    damaged_lines: int = 0
    error: str | None = None  # Why it could not be read.

    @property
    def remarks(self) -> str:
        return ", ".join((*self.troubles, *(("unexplained",) * ("unexplained" in self.reasons))))


@dataclass(frozen=True, repr=False)
class Scan:
    sessions: Table[Summary]  # The last written first.
    unreadable: tuple[str, ...]

    @property
    def totals(self) -> dict[str, int]:
        sums = {name: sum(getattr(each, name) for each in self.sessions) for name in TOTALS}
        return {"files": len(self.sessions), **sums}

    @property
    def reasons(self) -> dict[str, int]:
        return dict(Counter(r for each in self.sessions for r in each.reasons).most_common())

    @property
    def worth_a_look(self) -> list[Summary]:
        """Troubled sessions first, then those that compacted most."""
        notable = (each for each in self.sessions if each.compactions or each.troubles)
        ranked = sorted(notable, key=lambda s: (bool(s.remarks), s.compactions, s.input_tokens))
        return ranked[::-1][:WORTH_A_LOOK]

    def to_dict(self) -> dict[str, Any]:
        return self.totals | {
            "reasons": self.reasons,
            "worth_a_look": [each._asdict() for each in self.worth_a_look],
            "damaged_lines": sum(each.damaged_lines for each in self.sessions),
            "unreadable": list(self.unreadable),
        }

    def rows(self) -> list[tuple[str, str]]:
        totals = self.totals
        share = totals["cached_input_tokens"] / max(1, totals["input_tokens"])
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.reasons.items())
        rows = [
            ("Logs", f"{totals['files']:,}, with {counted(totals['requests'], 'request')}"),
            ("Input", f"{totals['input_tokens']:,} tokens, {share:.0%} of them cached"),
            ("Output", f"{totals['output_tokens']:,} tokens"),
            ("Compactions", f"{totals['compactions']:,}" + (f": {reasons}" if reasons else "")),
        ]
        if costs := [each.cost for each in self.sessions if each.cost]:
            unpriced = sum(each.cost is None for each in self.sessions)
            gap = f", without {counted(unpriced, 'log')} with an unpriced model" if unpriced else ""
            rows.append(("Cost", f"${sum(costs):,.2f} at API prices{gap}"))
        if damaged := sum(each.damaged_lines for each in self.sessions):
            rows.append(("Damaged", counted(damaged, "line")))
        if self.unreadable:
            first = self.unreadable[0]
            rows.append(("Unreadable", f"{counted(len(self.unreadable), 'file')}, such as {first}"))
        return rows

    def look_rows(self) -> list[tuple[str, str]]:
        """The path of each session that is worth a look, and why."""
        return [
            (
                each.path,
                f"{counted(each.compactions, 'compaction')}, {each.input_tokens:,} input tokens"
                + (f"; {each.remarks}" if each.remarks else ""),
            )
            for each in self.worth_a_look
        ]

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {text}" for name, text in self.rows() + self.look_rows())

    def _repr_html_(self) -> str:
        looks = self.look_rows()
        return html_table((), self.rows()) + html_table(("Worth a look", "") * bool(looks), looks)


def scan(
    home: Pathish | None = None,
    config: Pathish | None = None,
    profile: str | None = None,
    *,
    progress: bool = True,
) -> Scan:
    """Read every log of a Codex home, by default the user's own, on all cores."""
    logs = find_logs(home)
    today = read_config(config_of(home, config), profile).scenario
    sizes = {path: size_of(path) for path in logs}
    found: dict[Path, Summary] = {}
    with progress_bar("Reading logs", sum(sizes.values()), progress) as advance:
        for path, summary in summaries(sizes, today):
            found[path] = summary
            advance(sizes[path])
    ordered = [found[path] for path in logs]
    errors = tuple(each.error for each in ordered if each.error)
    return Scan(Table(each for each in ordered if not each.error), errors)


def size_of(path: Path) -> int:
    """Roughly, once unpacked."""
    size = path.stat().st_size if path.exists() else 0
    return size * 8 if path.suffix == ".zst" else size


class Reader:
    """What each process needs to know, which is sent to it once."""

    current: "Reader"

    def __init__(self, today: Scenario, logs: list[Path]) -> None:
        self.rules, self.neighbours = Rulebook(today), Neighbours(logs)

    def summary(self, path: Path) -> Summary:
        try:
            with suppress(NotRoutine):
                return self.skimmed(path)
            return self.read_in_full(path)
        except InputError as error:
            return Summary(printable(str(path)), error=str(error))

    def skimmed(self, path: Path) -> Summary:
        skim = Skim(Log(path), self.rules)
        return Summary(
            printable(str(path)),
            **skim.totals(),
            reasons=("context_limit",) * skim.compactions,
            damaged_lines=len(skim.log.damaged_lines),
        )

    def read_in_full(self, path: Path) -> Summary:
        session = read_session(path, self.rules.scenario, self.neighbours)
        trace = outline_of(session)
        return Summary(
            printable(str(path)),
            **{total: getattr(trace.totals, total) for total in (*TOTALS, "cost")},
            reasons=tuple(each.reason for each in trace.compactions if not each.inherited),
            troubles=tuple(trouble.name for trouble in troubles_of(session, trace)),
            damaged_lines=len(session.log.damaged_lines),
        )


def start_worker(reader: Reader) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # On Ctrl-C, end at once and without a word.
    Reader.current = reader


def read_batch(paths: list[Path]) -> list[tuple[Path, Summary]]:
    return [(path, Reader.current.summary(path)) for path in paths]


def summaries(sizes: dict[Path, int], today: Scenario) -> Iterator[tuple[Path, Summary]]:
    reader = Reader(today, list(sizes))
    workers = min(cores(), len(sizes))
    if workers < 2 or sum(sizes.values()) < PARALLEL_BYTES:
        yield from ((path, reader.summary(path)) for path in sizes)
        return
    from concurrent.futures import ProcessPoolExecutor, as_completed

    largest_first = sorted(sizes, key=sizes.__getitem__, reverse=True)
    count = min(len(sizes), workers * BATCHES_PER_WORKER)
    pool = ProcessPoolExecutor(workers, initializer=start_worker, initargs=(reader,))
    try:
        jobs = [pool.submit(read_batch, largest_first[start::count]) for start in range(count)]
        for job in as_completed(jobs):
            yield from job.result()
    finally:
        pool.shutdown(cancel_futures=True)
