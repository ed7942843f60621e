"""A logged session as a trace, the same as a simulated one."""

from dataclasses import replace
from math import isnan
from typing import Any

from simlib.analysis.logs.beats import OVERFLOW, Exchange, Held, LogTurn, Reading, Rewrite
from simlib.analysis.logs.reasons import reached
from simlib.analysis.logs.session import Session, open_session
from simlib.formats.files import Pathish
from simlib.formats.logs.records import seconds_between
from simlib.model.collector import collector_paused
from simlib.model.display import Table
from simlib.model.records import (
    Checkpoint,
    Compaction,
    Entry,
    FailedCompaction,
    Fate,
    Piece,
    Request,
    Totals,
    Turn,
)
from simlib.model.settings import Limits
from simlib.model.trace import Trace, with_fates
from simlib.model.vocabulary import Scope, known
from simlib.rules.billing import request_cost
from simlib.rules.fates import fates_between
from simlib.rules.limits import percent_left


@collector_paused()
def read_log(path: Pathish, config: Pathish | None = None, profile: str | None = None) -> Trace:
    """A Codex log (.jsonl or .jsonl.zst) as a trace. `config` defaults to the user's own."""
    return trace_of(open_session(path, config, profile))


def trace_of(session: Session) -> Trace:
    """The outline, with every item and its fate."""
    entries = arrivals(session)

    def held_now(history: list[Held]) -> tuple[Entry, ...]:
        return tuple(as_held(entries[held.id], held) for held in history)

    fates: list[Fate] = []
    checkpoints = []
    for each in (rewrite for turn in session.turns for rewrite in turn.rewrites):
        after, record = held_now(each.after), each.record
        fates += fates_between(held_now(each.before), after, each.window, each.route, None)
        facts = (*record.lineage, record.response_id, each.cumulative_tokens)
        checkpoints.append(Checkpoint(each.window, *facts, after, each.line))
    items = list(with_fates(entries, fates))
    for number in session.ledger.rolled_back:
        items[number] = items[number]._replace(fate="discarded")
    return replace(
        outline_of(session),
        items=Table(items),
        fates=Table(fates),
        checkpoints=Table(checkpoints),
        history=Table(held_now(session.ledger.history)),
    )


def arrivals(session: Session) -> list[Entry]:
    entries: list[Entry] = []
    calls: dict[str | None, Held] = {}
    for arrival in session.ledger.arrivals:
        held, item = arrival.held, arrival.held.item
        if item.kind == "call":
            calls[item.call_id] = held
        call = calls.get(item.call_id) if item.kind == "call" or item.call_id else None
        call_id, name = (call.id, call.item.name) if call else (None, None)
        sizes = (held.bytes, held.estimate, None, item.bytes, item.images)
        place = (arrival.step, arrival.window, arrival.request, arrival.built)
        rest = (held.truncated, item.mail, name, item.line)
        entries.append(Entry(held.id, item.kind, *sizes, call_id, *place, *rest))
    return entries


def as_held(entry: Entry, held: Held) -> Entry:
    truncated = held.truncated or held.bytes != entry.bytes
    if entry.extent == (held.bytes, held.item.images, truncated):
        return entry
    return entry._replace(
        bytes=held.bytes, estimate=held.estimate, images=held.item.images, truncated=truncated
    )


def outline_of(session: Session) -> Trace:
    """Requests, compactions and turns, without the items."""
    writer = Outliner(session)
    for step, turn in enumerate(session.turns):
        writer.add_turn(step, turn)
    return Trace(
        requests=Table(writer.requests),
        compactions=Table(writer.compactions),
        failed_compactions=Table(writer.failures),
        turns=Table(writer.turns),
        items=Table(),
        fates=Table(),
        checkpoints=Table(),
        history=Table(),
        totals=totals_of(writer),
        settings=session.rules.settings,
        notes=session.notes,
    )


class Outliner:
    def __init__(self, session: Session) -> None:
        self.rules = session.rules
        self.requests: list[Request] = []
        self.compactions: list[Compaction] = []
        self.failures: list[FailedCompaction] = []
        self.turns: list[Turn] = []
        self.window = self.loops = self.responses_in_window = 0
        self.answered = ""

    def add_turn(self, step: int, turn: LogTurn) -> None:
        self.step, self.turn, self.limits = step, turn, self.rules.of(turn)
        self.bounds = (known(self.limits.auto_compact_limit), known(self.limits.usable))
        for beat in turn.beats:
            if type(beat) is Exchange:
                self.add_request(beat, turn.model)
            elif type(beat) is Rewrite:
                self.add_compaction(beat)
        kind = "user" if turn.has_input else "compact"
        failed = self.add_failure(kind) if turn.status in ("failed", "interrupted") else False
        if turn.error is not None:
            self.add_refusal("compaction" if failed else "turn")
        counts = (turn.reading.active, baseline_of(turn.reading, self.limits), *self.bounds)
        status = turn.status or "unfinished"
        self.turns.append(Turn(step, status, kind, turn.model, *counts, turn.line, turn.inherited))

    def add_request(self, exchange: Exchange, model: str | None) -> None:
        counts: tuple[Any, ...] = (None, None, None, None)
        if (usage := exchange.usage) is not None:
            tokens = (usage.input_tokens, usage.cached_input_tokens, usage.output_tokens)
            cost = request_cost(self.rules.model(model).rates, *tokens)
            counts = (*tokens, None if model is None or isnan(cost) else cost)
        gap = seconds_between(self.answered, exchange.sent)
        self.answered = exchange.answered
        kind = "compaction" if exchange.summarising else "turn"
        state: tuple[Any, ...] = (None,) * 8
        if not (exchange.summarising or exchange.cut_off):
            self.responses_in_window += 1
            state = (*self.measures(exchange.reading), exchange.follow_up, exchange.asks_for_reset)
        asked = (self.step, kind, model, not exchange.cut_off, None, None)
        error = "aborted" if exchange.cut_off else None
        place = (self.window, exchange.entered, gap, *self.bounds)
        origin = (exchange.line, self.turn.inherited)
        self.requests.append(Request._make((*asked, *counts, error, *place, *state, *origin)))

    def measures(self, reading: Reading) -> tuple[int, int, int, int, int | None, int | None]:
        """The sum and its three terms, the baseline and the meter."""
        usable = self.bounds[1]
        meter = None if usable is None else percent_left(reading.reported, usable)
        return reading.active, *reading[:3], baseline_of(reading, self.limits), meter

    def add_refusal(self, kind: str) -> None:
        turn = self.turn
        unknown = (None,) * 6
        place = (self.window, turn.entered, None, *self.bounds)
        request = Request(self.step, kind, turn.model, False, *unknown, turn.error, *place)
        self.requests.append(request._replace(inherited=turn.inherited))

    def add_compaction(self, rewrite: Rewrite) -> None:
        request = len(self.requests)
        if rewrite.exchange is not None:
            self.add_request(rewrite.exchange, rewrite.model)
        at_once = bool(self.compactions) and self.responses_in_window <= 1
        self.loops += at_once and rewrite.reason == "context_limit" and not self.turn.inherited
        *sums, meter = self.measures(rewrite.reading)
        labels = (rewrite.window, rewrite.route, rewrite.phase, rewrite.reason)
        model = None if rewrite.route == "token_budget" else rewrite.model
        pieces = tuple(Piece(held.item.kind, held.bytes) for held in rewrite.after)
        outcome = (model, None, pieces, rewrite.recount, request)
        origin = (rewrite.line, self.turn.inherited)
        fields = (self.step, *labels, *outcome, *sums, *self.bounds, meter, *origin)
        self.compactions.append(Compaction._make(fields))
        self.window, self.responses_in_window = rewrite.window, 0

    def add_failure(self, kind: str) -> bool:
        """A turn that broke off just when a compaction was due broke off in that compaction."""
        turn = self.turn
        events = (b for b in reversed(turn.beats) if isinstance(b, Rewrite | Exchange))
        last = next((b for b in events if isinstance(b, Rewrite) or not b.summarising), None)
        if kind == "compact" and last is None:
            phase, reason = "standalone_turn", "user_requested"
        elif last is None and reached(turn.reading, self.limits):
            phase, reason = "pre_turn", "context_limit"
        elif type(last) is Exchange and last.follow_up and reached(last.reading, self.limits):
            phase, reason = "mid_turn", "context_limit"
        else:
            return False
        labels = (str(self.rules.settings.route), phase, reason, turn.status or "")
        self.failures.append(FailedCompaction(self.step, self.window, *labels, len(self.requests)))
        return True


def baseline_of(reading: Reading, limits: Limits) -> int | None:
    return known(reading.baseline) if limits.scope is Scope.BODY_AFTER_PREFIX else None


def totals_of(writer: Outliner) -> Totals:
    own = [request for request in writer.requests if not request.inherited]
    billed = [request for request in own if request.input_tokens is not None]
    costs = [request.cost for request in billed if request.cost is not None]
    return Totals(
        requests=len(billed),
        compactions=sum(not compaction.inherited for compaction in writer.compactions),
        input_tokens=sum(request.input_tokens or 0 for request in billed),
        cached_input_tokens=sum(request.cached_input_tokens or 0 for request in billed),
        output_tokens=sum(request.output_tokens or 0 for request in billed),
        cost=sum(costs) if len(costs) == len(billed) else None,
        peak_tokens=max((request.input_tokens or 0 for request in billed), default=0),
        failed_turns=sum(turn.status == "failed" and not turn.inherited for turn in writer.turns),
        overflows=sum(request.error == OVERFLOW for request in own),
        loops=writer.loops,
    )
