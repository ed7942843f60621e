"""When and why each compaction ran, and which limit fits the log. A log states none of these."""

from collections.abc import Iterator
from typing import NamedTuple

from simlib.analysis.logs.beats import Exchange, LogTurn, Reading, Rewrite, is_work
from simlib.analysis.logs.circumstances import Rulebook, with_config
from simlib.analysis.sentences import counted
from simlib.formats.logs.items import LogItem
from simlib.formats.logs.schema import TurnSettings
from simlib.model.settings import Limits
from simlib.model.vocabulary import Route, Scope
from simlib.rules.triggers import downshift_due, limit_reached, post_turn_due

UNEXPLAINED = "unexplained"
NO_TURN_MARKS = (
    "This log does not mark where turns begin, so /compact and a compaction before the next turn "
    "look alike. The limit decided between them."
)
NOT_OVER = (
    "The log ends here, so /compact and a compaction before a turn look alike. The limit decided "
    "between them."
)
RESUMED = (
    "The sum reaches the limit only if Codex was restarted before this turn: it then counts "
    "everything after the model's last item a second time. A restart leaves no record."
)


class Check(NamedTuple):
    """A moment at which Codex compared its count with a threshold."""

    turn: LogTurn
    reading: Reading
    rewrite: Rewrite | None  # What came of it.


def reached(reading: Reading, limits: Limits, slack: float = 0.0) -> bool:
    """Whether the count is at a bound, were it larger by the share `slack`."""
    if slack:
        reading = reading._replace(pending=reading.pending + int(reading.active * slack))
    return limit_reached(reading.gauge(limits), limits)


def label(turns: list[LogTurn], rules: Rulebook) -> None:
    """Give each compaction its phase, and every reason but "unexplained"."""
    previous: TurnSettings | None = None
    usable: dict[str | None, int | None] = {}
    for turn in turns:
        last: Exchange | None = None
        started, first, has_input = False, True, turn.has_input
        for beat in turn.beats:
            if type(beat) is Rewrite:
                beat.model = turn.model
                if started:
                    label_within_turn(beat, last)
                elif has_input or turn.status is None:
                    before = (beat.record.previous_turn or previous) if first else None
                    label_before_turn(beat, turn, rules, before, usable)
                else:
                    beat.phase, beat.reason = "standalone_turn", "user_requested"
                first = False
            elif is_work(beat):
                last = beat if type(beat) is Exchange else last
                started = started or last is not None or (turn.announced and is_prompt(beat))
        if last is not None or (turn.described and not turn.rewrites):
            previous = turn.settings
        usable[turn.model] = turn.usable


def is_prompt(beat: object) -> bool:
    return type(beat) is LogItem and beat.kind == "user"


def label_within_turn(rewrite: Rewrite, last: Exchange | None) -> None:
    rewrite.phase = "mid_turn" if last is None or last.follow_up else "post_turn"
    rewrite.requested = rewrite.route == "token_budget" and last is not None and last.asks_for_reset


def label_before_turn(
    rewrite: Rewrite,
    turn: LogTurn,
    rules: Rulebook,
    previous: TurnSettings | None,
    usable: dict[str | None, int | None],
) -> None:
    rewrite.phase, limits = "pre_turn", rules.of(turn)
    if not reached(rewrite.reading, limits) and reached(rewrite.resumed_reading, limits):
        rewrite.reading, rewrite.doubt = rewrite.resumed_reading, RESUMED
    full = reached(rewrite.reading, limits)
    if previous is not None:
        old = rules.limits(previous.model, usable.get(previous.model))
        hashes = (previous.comp_hash, turn.settings.comp_hash)
        smaller = previous.model != turn.model and old.usable > limits.usable
        if None not in hashes and hashes[0] != hashes[1]:
            rewrite.reason, rewrite.model = "comp_hash_changed", previous.model
        elif smaller and (not full or downshift_due(rewrite.reading.active, old, limits)):
            rewrite.reason, rewrite.model = "model_downshift", previous.model
    if rewrite.reason == "context_limit" and not (turn.announced and turn.has_input):
        rewrite.doubt = NOT_OVER if turn.announced else NO_TURN_MARKS
        if not reached(rewrite.reading, limits, slack=0.05):
            rewrite.phase, rewrite.reason = "standalone_turn", "user_requested"


def limit_checks(turns: list[LogTurn]) -> Iterator[Check]:
    """Each comparison with the limit whose outcome the log shows."""
    for turn in turns:
        waiting: Reading | None = turn.reading
        for beat in turn.beats:
            if type(beat) is Rewrite:
                waiting = None
                if (
                    beat.reason == "context_limit"
                    and beat.phase != "post_turn"
                    and not beat.requested
                ):
                    yield Check(turn, beat.reading, beat)
            elif type(beat) is Exchange and not beat.summarising:
                if waiting is not None:
                    yield Check(turn, waiting, None)
                waiting = beat.reading if beat.calls_tools else None


def turn_end_checks(turns: list[LogTurn]) -> Iterator[Check]:
    for turn in turns:
        after = next((each for each in turn.rewrites if each.phase == "post_turn"), None)
        if after is not None:
            yield Check(turn, after.reading, after)
        elif turn.status == "completed" and (exchanges := turn.exchanges):
            yield Check(turn, exchanges[-1].reading, None)


def contradicts(check: Check, rules: Rulebook, slack: float) -> bool:
    fired = check.rewrite is not None
    return reached(check.reading, rules.of(check.turn), slack if fired else -slack) != fired


def fit_limit(turns: list[LogTurn], today: Rulebook, slack: float, notes: list[str]) -> Rulebook:
    """Today's limit, Codex's default, or the lowest count that compacted: the first to fit best."""
    checks = list(limit_checks(turns))
    if not any(contradicts(check, today, slack) for check in checks):
        return today
    lowest = min((check.reading.active for check in checks if check.rewrite), default=None)
    scope = {"model_auto_compact_token_limit_scope": "total"}
    candidates = [today] + [
        Rulebook(with_config(today.scenario, model_auto_compact_token_limit=limit, **scope))
        for limit in (None, lowest)
    ]
    best = min(candidates, key=lambda rules: sum(contradicts(c, rules, slack) for c in checks))
    for check in checks:
        if check.rewrite and contradicts(check, best, slack) and contradicts(check, today, slack):
            check.rewrite.reason = UNEXPLAINED
    if best is not today:
        notes.append(limit_note(checks, today, best))
    elif passed := [c for c in checks if c.rewrite is None and contradicts(c, best, slack)]:
        notes.append(
            f"Codex went on past the limit {counted(len(passed), 'time')}. A restart, which leaves "
            "no record, may have changed the settings, the baseline or the reasoning that it held."
        )
    return best


def limit_note(checks: list[Check], today: Rulebook, best: Rulebook) -> str:
    turn = checks[-1].turn
    limit = best.of(turn).auto_compact_limit
    passed = max((check.reading.active for check in checks if check.rewrite is None), default=0)
    if best.scenario.config.model_auto_compact_token_limit is None:
        verdict = f"Codex's default of {limit:,} fits, and is used"
    else:
        verdict = f"it went on at {passed:,} and compacted at {limit:,}, so {limit:,} is used"
    restart = today.of(turn).scope is Scope.BODY_AFTER_PREFIX
    caveat = " A restart, which moves the baseline, would look the same." if restart else ""
    return (
        f"The log does not fit today's limit of {today.of(turn).auto_compact_limit:,}: "
        f"{verdict}.{caveat}"
    )


def due_at_turn_end(check: Check, rules: Rulebook) -> bool:
    limits = rules.of(check.turn)
    gauge, settings = check.reading.gauge(limits), rules.settings
    due = post_turn_due(limit_reached(gauge, limits), gauge, limits, settings)
    return due and settings.route is not Route.TOKEN_BUDGET


def fit_post_turn(turns: list[LogTurn], today: Rulebook, notes: list[str]) -> Rulebook:
    checks = list(turn_end_checks(turns))

    def misses(rules: Rulebook) -> tuple[int, int]:
        """A compaction that fell due may have failed unseen; one that did not cannot have run."""
        wrong = [c for c in checks if due_at_turn_end(c, rules) != (c.rewrite is not None)]
        return sum(check.rewrite is not None for check in wrong), len(wrong)

    if misses(today) == (0, 0):
        return today
    shares = [
        c.reading.active * 100 // max(1, today.of(c.turn).usable) for c in checks if c.rewrite
    ]
    percent = min(100, max(1, min(shares))) if shares else 0
    other = Rulebook(with_config(today.scenario, model_post_turn_compact_threshold_percent=percent))
    if misses(other) >= misses(today):
        return today
    notes.append(
        "The ends of turns do not fit today's model_post_turn_compact_threshold_percent, unless "
        f"compactions failed there, which leaves no record. {percent} is used."
    )
    return other
