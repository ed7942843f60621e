"""Reading a log: what it states, and what follows from that under Codex's rules."""

from dataclasses import dataclass
from pathlib import Path

from simlib.analysis.logs import reasons
from simlib.analysis.logs.beats import LogTurn
from simlib.analysis.logs.circumstances import Rulebook, fit, version_of
from simlib.analysis.logs.hindsight import review
from simlib.analysis.logs.ledger import Habits, Ledger
from simlib.analysis.logs.turns import Grouper
from simlib.analysis.sentences import counted
from simlib.formats.config import read_config
from simlib.formats.files import Pathish
from simlib.formats.logs.files import Neighbours, newest_log
from simlib.formats.logs.records import Log
from simlib.model.collector import collector_paused
from simlib.model.scenario import Scenario
from simlib.rules.estimates import tokens_in

FIRST_TEXT_ESTIMATOR = (0, 156)
# How far a count may miss a limit before the log is said to contradict that limit.
SLACK = 0.005
SLACK_WHEN_IMPUTED = 0.05


@dataclass(frozen=True, repr=False)
class Session:
    log: Log
    turns: list[LogTurn]
    ledger: Ledger
    rules: Rulebook  # Under the settings that the session is inferred to have had.
    slack: float
    notes: tuple[str, ...]


def open_session(path: Pathish | None, config: Pathish | None, profile: str | None) -> Session:
    today = read_config(config, profile).scenario
    return read_session(newest_log() if path is None else Path(path).expanduser(), today)


@collector_paused()
def read_session(path: Path, today: Scenario, neighbours: Neighbours | None = None) -> Session:
    log = Log(path, neighbours)
    grouper = Grouper(log)
    turns, notes = grouper.turns, list[str]()
    for turn in turns:
        review(turn)
    rules = Rulebook(fit(today, log.meta, turns, notes))
    ledger = Ledger(habits_of(log, rules))
    for step, turn in enumerate(turns):
        ledger.play_turn(turn, step)
    ledger.play(grouper.between)
    slack = SLACK_WHEN_IMPUTED if ledger.imputed else SLACK
    reasons.label(turns, rules)
    rules = reasons.fit_post_turn(turns, reasons.fit_limit(turns, rules, slack, notes), notes)
    return Session(log, turns, ledger, rules, slack, (*file_notes(log, ledger, turns), *notes))


def habits_of(log: Log, rules: Rulebook) -> Habits:
    return Habits(
        whole_json=(version_of(log.meta) or FIRST_TEXT_ESTIMATOR) < FIRST_TEXT_ESTIMATOR,
        encrypts=log.meta.model_provider in (None, "openai"),
        instructions_tokens=tokens_in(rules.model(None).estimated_instructions_bytes),
        output_limit=rules.output_limit,
    )


def file_notes(log: Log, ledger: Ledger, turns: list[LogTurn]) -> list[str]:
    damaged = sorted(set(log.damaged_lines))
    places = ", ".join(map(str, damaged[:5])) + (", …" if len(damaged) > 5 else "")
    rewrites = [rewrite for turn in turns for rewrite in turn.rewrites]
    remarks = {
        f"Passed over the damage in {counted(len(damaged), 'line')}: {places}.": bool(damaged),
        "The last line is incomplete; Codex may still be writing it.": log.unfinished,
        "This is a fork. Totals leave out what it inherited.": any(t.inherited for t in turns),
        "The log that this fork continues was not found, so its opening history is missing.": (
            log.missing_parent
        ),
        "Codex before 0.156 began this log, so items are estimated from their whole JSON.": (
            ledger.habits.whole_json
        ),
        "Encrypted reasoning was stripped from this log. Its size is assumed from the reasoning "
        "tokens, so sums may be off by a few percent.": ledger.imputed,
        "This log does not store what a compaction kept; that is rebuilt by the local route's "
        "rule.": any(rewrite.record.history is None for rewrite in rewrites),
        "This log does not show what its remote compaction requests cost.": any(
            rewrite.route == "remote" and rewrite.exchange is None for rewrite in rewrites
        ),
        f"A rollback removed {counted(len(ledger.rolled_back), 'item')} from history.": bool(
            ledger.rolled_back
        ),
    }
    return [remark for remark, applies in remarks.items() if applies]
