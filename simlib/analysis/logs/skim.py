"""A log's totals without a look at its items, which is four times faster than reading it.

That is enough for most logs. At the first sign of anything but a routine compaction the skim
gives up, and the log is read in full.
"""

from math import isnan
from typing import Any

from simlib.analysis.logs.beats import OVERFLOW
from simlib.analysis.logs.circumstances import Rulebook
from simlib.analysis.logs.troubles import holds_floor_up
from simlib.analysis.logs.turns import TURN_ENDS, error_name, route_of
from simlib.analysis.logs.usages import Usages, marks_overflow
from simlib.formats.logs.records import TURN_STARTS, Log, Replacement
from simlib.formats.logs.schema import Event, TokenCount, TurnSettings, Usage, UsageRecord
from simlib.rules.billing import request_cost

NEAR_PERCENT = 80  # Of the limit. In public logs the last reported total was 83% or more.
ROUTINE_REQUESTS = 3  # Fewer between two compactions, their summary included, may be a loop.


class NotRoutine(Exception):
    pass


class Skim:
    """A routine compaction comes near the limit, and its turn goes on under the same model."""

    def __init__(self, log: Log, rules: Rulebook) -> None:
        self.log, self.rules, self.usages = log, rules, Usages()
        self.billed: list[tuple[Usage, str | None]] = []
        self.compactions = self.in_window = self.reported = 0
        self.settings = TurnSettings()
        self.usable: int | None = None
        self.announced = self.inherited = self.failed = False
        self.compacted_under: TurnSettings | None = None  # Until the turn is seen to go on.
        for record, _, _, self.inherited in log.own_file(items=False):
            if type(record) is Event:
                self.add_event(record)
            elif type(record) is UsageRecord:
                if self.usages.is_new_record(record):
                    self.add_request(record.usage)
            elif type(record) is TurnSettings:
                self.settings = record
            else:
                self.add_compaction(record)
        require(self.compacted_under is None)

    def add_event(self, event: Event) -> None:
        if event.info is not None and event.type == "token_count":
            self.add_count(event.info)
        elif event.type in TURN_STARTS or event.type in TURN_ENDS:
            require(self.compacted_under is None)
            self.announced = True
            if event.error and not self.inherited:
                require(error_name(event.error) != OVERFLOW and not self.is_near_limit())
                require(not self.failed)  # Twice in a row, the thread may be stuck.
            if event.type in TURN_ENDS:
                self.failed = bool(event.error)

    def add_count(self, count: TokenCount) -> None:
        self.usable = count.model_context_window or None
        if self.usages.is_echo(count):
            return
        follows_parent = self.log.meta.history_base and self.usages.last_request is None
        if self.usages.is_new_request(count):
            require(not follows_parent)  # It may only repeat the parent's last.
            self.add_request(count.last_token_usage)
        else:
            require(self.inherited or not marks_overflow(count))

    def add_request(self, usage: Usage) -> None:
        if (before := self.compacted_under) is not None:
            now = self.settings
            require((before.model, before.comp_hash) == (now.model, now.comp_hash))
            self.compacted_under = None
        self.reported = usage.total_tokens
        self.in_window += 1
        if not self.inherited:
            self.billed.append((usage, self.settings.model))

    def limit(self) -> int:
        return self.rules.limits(self.settings.model, self.usable).auto_compact_limit

    def is_near_limit(self) -> bool:
        return self.reported * 100 >= self.limit() * NEAR_PERCENT

    def add_compaction(self, record: Replacement) -> None:
        if not self.inherited:
            require(self.announced and self.in_window >= ROUTINE_REQUESTS and self.is_near_limit())
            require(record.history is not None and route_of(record) != "token_budget")
            require(not holds_floor_up(record.history or [], self.limit()))
            self.compactions += 1
            self.compacted_under = self.settings
        self.in_window = 0

    def totals(self) -> dict[str, Any]:
        cost = sum(
            request_cost(
                self.rules.model(model).rates,
                *(usage.input_tokens, usage.cached_input_tokens, usage.output_tokens),
            )
            for usage, model in self.billed
        )
        priced = not isnan(cost) and all(model for _, model in self.billed)
        return {
            "requests": len(self.billed),
            "input_tokens": sum(usage.input_tokens for usage, _ in self.billed),
            "cached_input_tokens": sum(usage.cached_input_tokens for usage, _ in self.billed),
            "output_tokens": sum(usage.output_tokens for usage, _ in self.billed),
            "compactions": self.compactions,
            "cost": cost if priced else None,
        }


def require(routine: bool) -> None:
    if not routine:
        raise NotRoutine
