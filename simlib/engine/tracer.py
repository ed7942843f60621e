"""Writes down what the engine does, as the records of a trace."""

from collections.abc import Sequence
from math import isnan
from typing import Any

from simlib.engine.history import gauge
from simlib.engine.lowering import CONTEXT_ROW, Origin
from simlib.engine.script import NOTHING, Action, Reply
from simlib.engine.state import Load, Session
from simlib.model.item import Item
from simlib.model.records import (
    Checkpoint,
    Compaction,
    Entry,
    FailedCompaction,
    Fate,
    HookEvent,
    Mention,
    Piece,
    Request,
    Turn,
)
from simlib.model.settings import Gauge, Model
from simlib.model.steps import Fact, Size
from simlib.model.vocabulary import Error, Hook, Kind, Mail, Phase, Reason, Route, Status, known
from simlib.rules.fates import fates_between
from simlib.rules.limits import percent_left

KIND_NAMES = [str(kind) for kind in Kind]
READING_STARTS = Request._fields.index("active_tokens")


class Tracer:
    def __init__(self, model_names: list[str], origins: list[Origin], context: Origin) -> None:
        self.model_names, self.origins, self.context = model_names, origins, context
        self.step = -1
        self.requests: list[Request] = []
        self.compactions: list[Compaction] = []
        self.failed_compactions: list[FailedCompaction] = []
        self.turns: list[Turn] = []
        self.items: list[Entry] = []
        self.fates: list[Fate] = []
        self.checkpoints: list[Checkpoint] = []
        self.hooks: list[HookEvent] = []
        self.mentions: list[Mention] = []
        # Of the compaction that is under way:
        self.begun: dict[str, Any] = {}
        self.hidden: set[int] = set()
        self.before: list[Entry] | None = None
        self.unseen: set[int] = set()

    def begin_turn(self, s: Session) -> None:
        model = self.model_names[s.model.number]
        counts = (gauge(s).active_tokens, known(s.usage.baseline), *bounds(s))
        self.turns.append(Turn(self.step, "", "", model, *counts))

    def end_turn(self, action: Action, status: Status) -> None:
        self.turns[-1] = self.turns[-1]._replace(kind=str(action), status=str(status))

    def add_item(self, s: Session, item: Item, row: int) -> None:
        origin = item.bytes if row == NOTHING else self.origin_of(row)
        if isinstance(origin, Size):
            self.mentions += (mention(fact, item.id) for fact in origin.facts)
            origin = origin.bytes
        if item.kind is Kind.OUTPUT and row != NOTHING:
            origin = origin * s.assumptions.tool_output_percent // 100
        entry = Entry(
            item.id,
            KIND_NAMES[item.kind],
            item.bytes,
            item.estimate,
            item.tokens + item.images * s.assumptions.image_tokens,
            origin if item.marker_bytes else item.bytes,
            item.images,
            item.call_id or None,
            self.step,
            s.tally.compactions,
            len(self.requests),
            self.before is not None,
            item.marker_bytes > 0,
            None if item.mail is Mail.NONE else str(item.mail),
        )
        self.items.append(entry)

    def origin_of(self, row: int) -> Origin:
        return self.context if row == CONTEXT_ROW else self.origins[row]

    def entries(self, s: Session, history: Sequence[Item]) -> list[Entry]:
        """The items as they are now, which is smaller than on arrival if a compaction cut them."""
        entries = []
        for item in history:
            entry = self.items[item.id]
            truncated = item.marker_bytes > 0 or item.bytes != entry.bytes
            if entry.extent != (item.bytes, item.images, truncated):
                entry = entry._replace(
                    bytes=item.bytes,
                    estimate=item.estimate,
                    tokens=item.tokens + item.images * s.assumptions.image_tokens,
                    images=item.images,
                    truncated=truncated,
                )
            entries.append(entry)
        return entries

    def add_request(self, s: Session, kind: str, model: Model, load: Load, reply: Reply) -> None:
        server, accepted = s.server, reply.error is Error.NONE
        request = Request(
            self.step,
            kind,
            self.model_names[model.number],
            accepted,
            load.items,
            load.bytes,
            server.input_tokens,
            server.cached_tokens if accepted else None,
            server.output_tokens if accepted else None,
            server.cost if accepted and not isnan(server.cost) else None,
            None if accepted else str(reply.error),
            s.tally.compactions,
            len(self.items),
            server.idle_seconds,
            *bounds(s),
        )
        self.requests.append(request)

    def add_reading(self, s: Session, reading: Gauge, follow_up: bool, new_context: bool) -> None:
        self.requests[-1] = Request._make(
            (
                *self.requests[-1][:READING_STARTS],
                reading.active_tokens,
                reading.reported_tokens,
                reading.pending_tokens,
                reading.earlier_reasoning_tokens,
                known(s.usage.baseline),
                percent_left(reading.reported_tokens, s.limits.usable),
                follow_up,
                new_context,
                None,
                False,
            )
        )

    def begin_compaction(self, s: Session, phase: Phase, reason: Reason, model: Model) -> None:
        reading, (limit, usable) = gauge(s)._asdict(), bounds(s)
        del reading["counted_tokens"]
        asks = s.settings.route is not Route.TOKEN_BUDGET
        self.hidden = set()
        self.begun = reading | {
            "step": self.step,
            "route": str(s.settings.route),
            "phase": str(phase),
            "reason": str(reason),
            "request": len(self.requests),
            "model": self.model_names[model.number] if asks else None,
            "baseline": known(s.usage.baseline),
            "limit": limit,
            "usable": usable,
            "meter": percent_left(reading["reported_tokens"], s.limits.usable),
        }
        self.add_hook(s, "pre_compact", s.settings.pre_compact)

    def fail_compaction(self, s: Session, status: Status) -> None:
        shared = {name: self.begun[name] for name in FailedCompaction._fields if name in self.begun}
        failure = FailedCompaction(**shared, window=s.tally.compactions, status=str(status))
        self.failed_compactions.append(failure)

    def begin_replacement(self, s: Session) -> None:
        self.before = self.entries(s, s.history)
        self.unseen = {item.id for item in s.history if item.unseen}

    def end_compaction(self, s: Session) -> None:
        window, after = s.tally.compactions, self.entries(s, s.history)
        attempts = [request.items or 0 for request in self.requests[self.begun["request"] :]]
        compaction = Compaction(
            **self.begun,
            window=window,
            dropped=attempts[0] - attempts[-1] if attempts else None,
            replacement=tuple(Piece(entry.kind, entry.bytes) for entry in after),
            recount=s.usage.reported_tokens,
        )
        self.compactions.append(compaction)
        before, self.before = self.before or (), None
        self.fates += fates_between(
            before, after, window, compaction.route, self.hidden, self.unseen
        )
        lineage = (f"window-{window}", f"window-{window - 1}", "window-0")
        response_id = f"response-{len(self.requests) - 1}" if attempts else None
        total = s.usage.cumulative_tokens
        self.checkpoints.append(Checkpoint(window, *lineage, response_id, total, tuple(after)))
        self.add_hook(s, "post_compact", s.settings.post_compact)

    def add_hook(self, s: Session, event: str, answer: Hook) -> None:
        if answer is not Hook.NONE:
            trigger = "manual" if self.begun["reason"] == Reason.USER_REQUESTED else "auto"
            place = (s.tally.compactions, len(self.requests))
            self.hooks.append(HookEvent(self.step, event, trigger, str(answer), *place))


def bounds(s: Session) -> tuple[int | None, int | None]:
    return known(s.limits.auto_compact_limit), known(s.limits.usable)


def mention(fact: str | Fact, item: int) -> Mention:
    stated = Fact(fact) if isinstance(fact, str) else fact
    return Mention(stated.name, item, stated.supersedes)
