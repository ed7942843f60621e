"""A log's records, grouped into turns and exchanges.

Versions differ in the order of a response's items (i), usage (u) and tool outputs (o): 0.58 writes
u i o, 0.118 i u o, 0.144 i o u, and 0.177 i u o u. All of them become the same `Exchange`.
"""

from simlib.analysis.logs.beats import (
    OVERFLOW,
    Beat,
    Exchange,
    LogTurn,
    Recount,
    Rewrite,
    Rollback,
)
from simlib.analysis.logs.usages import Usages, cumulative, marks_overflow
from simlib.formats.logs.items import LogItem
from simlib.formats.logs.records import TURN_STARTS, Log, Replacement
from simlib.formats.logs.schema import Event, TokenCount, TurnSettings, Usage, UsageRecord

MODEL_KINDS = frozenset(("assistant", "reasoning", "call"))
TURN_ENDS = {
    "task_complete": "completed",
    "turn_complete": "completed",
    "turn_aborted": "interrupted",
}


class Grouper:
    # Of the record at hand:
    line: int | None
    time: str
    inherited: bool

    def __init__(self, log: Log) -> None:
        self.turns: list[LogTurn] = []
        self.turn: LogTurn | None = None
        self.between: list[Beat] = []
        self.exchange: Exchange | None = None  # The one that is still open.
        self.settings = TurnSettings()
        self.usable: int | None = None
        self.last_count: TokenCount | None = None
        self.usages = Usages()
        self.recorded: Exchange | None = None  # The last one with a usage record.
        self.uncounted: Rewrite | None = None  # Its recount has yet to come.
        self.item_time = ""
        handlers = {
            LogItem: self.add_item,
            Event: self.add_event,
            UsageRecord: self.add_usage_record,
            TurnSettings: self.add_settings,
            Replacement: self.add_compaction,
        }
        for record, self.line, self.time, self.inherited in log.records():
            handlers[type(record)](record)  # type: ignore[operator]

    def begin_turn(self, announced: bool) -> LogTurn:
        if self.turn is not None and self.turn.status is None:
            self.turn.status = "interrupted" if self.turn.announced else "completed"
        start = (self.line, self.inherited, announced, self.settings, self.usable, self.between)
        self.turn, self.between, self.exchange = LogTurn(*start), [], None
        self.turns.append(self.turn)
        return self.turn

    def current_turn(self) -> LogTurn:
        """A fork's own work never joins the unfinished turn that it copied."""
        if self.turn is None or self.turn.inherited != self.inherited:
            return self.begin_turn(announced=False)
        return self.turn

    def add(self, beat: Beat) -> None:
        (self.between if self.turn is None else self.turn.beats).append(beat)

    def new_exchange(self) -> Exchange:
        turn = self.current_turn()
        self.exchange = Exchange(self.line, self.item_time or self.time, self.time)
        turn.beats.append(self.exchange)
        return self.exchange

    def add_item(self, item: LogItem) -> None:
        if item.kind in MODEL_KINDS:
            self.add_model_item(item)
        elif item.kind == "output" and self.exchange is not None:
            self.exchange.outputs.append(item)
        else:
            if item.kind == "user" and self.is_between_turns():
                self.begin_turn(announced=False)
            self.exchange = None
            self.add(item)
        self.item_time = self.time

    def add_model_item(self, item: LogItem) -> None:
        exchange = self.exchange
        summarising = item.metadata is not None and item.metadata.compaction_output
        if exchange is None or exchange.summarising != summarising or self.is_answered(exchange):
            exchange = self.new_exchange()
        exchange.items.append(item)
        exchange.summarising, exchange.answered = summarising, self.time

    def is_answered(self, exchange: Exchange) -> bool:
        """Only versions that announce no turns may write a response's usage before its items."""
        if exchange.outputs or exchange.usage is None:
            return bool(exchange.outputs)
        return bool(exchange.items) or self.current_turn().announced

    def is_between_turns(self) -> bool:
        """Where turns are not announced, one is over when the model answers without a call."""
        if self.turn is None or self.turn.announced:
            return self.turn is None
        last = next((beat for beat in reversed(self.turn.beats) if type(beat) is Exchange), None)
        return last is not None and not last.calls_tools

    def add_settings(self, settings: TurnSettings) -> None:
        self.settings = settings
        if self.turn is not None and (self.turn.announced or not self.is_between_turns()):
            self.turn.settings, self.turn.described = settings, True

    def add_event(self, event: Event) -> None:
        if event.type == "token_count":
            if event.info is not None:
                self.add_count(event.info)
        elif event.type in TURN_STARTS:
            self.usable = event.model_context_window or None
            self.begin_turn(announced=True)
        elif event.type in TURN_ENDS and self.turn is not None:
            if event.error:
                self.turn.error = error_name(event.error)
            self.turn.status = "failed" if self.turn.error else TURN_ENDS[event.type]
            self.turn = self.exchange = None
        elif event.type == "error" and self.turn is not None:
            self.turn.error = error_name(event.codex_error_info)
        elif event.type == "thread_rolled_back":
            self.add(Rollback(event.num_turns))
        elif (chosen := event.thread_settings) and chosen.model != self.settings.model:
            self.settings = chosen

    def add_usage_record(self, record: UsageRecord) -> None:
        if not self.usages.is_new_record(record):
            return
        exchange = self.exchange
        if exchange is None or exchange.usage is not None or exchange.outputs:
            exchange = self.new_exchange()
        exchange.usage, exchange.response_id = record.usage, record.response_id
        exchange.line, self.recorded = self.line, exchange

    def add_count(self, count: TokenCount) -> None:
        usage, previous = count.last_token_usage, self.last_count
        self.last_count = count
        if self.turn is not None and self.turn.usable is None:
            self.turn.usable = self.usable = count.model_context_window or None
        if self.recorded is not None and self.usages.is_echo(count):
            self.take_count(self.recorded, count)
        elif self.usages.is_new_request(count):
            self.take_count(self.exchange_for(usage), count)
        elif usage.input_tokens <= 0 and self.uncounted is not None:
            self.uncounted.recount, self.uncounted = usage.total_tokens, None
        elif usage.input_tokens <= 0 and count != previous:
            self.add_recount(count)

    def exchange_for(self, usage: Usage) -> Exchange:
        exchange = self.exchange
        if exchange is None or exchange.usage is not None:
            exchange = self.new_exchange()
        exchange.usage, exchange.line = usage, self.line
        return exchange

    def take_count(self, exchange: Exchange, count: TokenCount) -> None:
        exchange.counted = True
        exchange.includes_reasoning = bool(count.last_usage_includes_reasoning)
        self.uncounted = None

    def add_recount(self, count: TokenCount) -> None:
        overflow = marks_overflow(count)
        if overflow and self.turn is not None:
            self.turn.error = OVERFLOW
        self.exchange = None
        self.add(Recount(count.last_token_usage.total_tokens, overflow))

    def add_compaction(self, record: Replacement) -> None:
        route = route_of(record)
        exchange = self.take_summary_exchange(record, route)
        turn = self.begin_turn(announced=False) if self.is_between_turns() else self.current_turn()
        spent = cumulative(self.last_count) if self.last_count else None
        self.uncounted = Rewrite(self.line, record, exchange, route, spent)
        turn.beats.append(self.uncounted)
        self.exchange, self.item_time = None, self.time

    def take_summary_exchange(self, record: Replacement, route: str) -> Exchange | None:
        """The request that wrote the summary looks like any other until the compaction comes."""
        exchange = self.exchange
        if exchange is None or self.turn is None or self.turn.beats[-1] is not exchange:
            return None
        named = record.response_id is not None and exchange.response_id == record.response_id
        if named and exchange.items and not exchange.summarising and route != "local":
            return self.split_off_usage(exchange)
        unnamed = route == "local" and record.response_id is None and not exchange.calls_tools
        if not (named or unnamed or exchange.summarising):
            return None
        exchange.summarising = True
        self.turn.beats.pop()
        return exchange

    def split_off_usage(self, answer: Exchange) -> Exchange:
        """An answer without usage was followed by a summary without items."""
        summary = Exchange(answer.line, answer.answered, self.time, summarising=True)
        summary.usage, summary.response_id = answer.usage, answer.response_id
        answer.usage, answer.response_id, answer.counted = None, None, False
        return summary


def error_name(error: object) -> str:
    code = error.get("codex_error_info") if isinstance(error, dict) else error
    return OVERFLOW if code == "context_window_exceeded" else "server_error"


def route_of(record: Replacement) -> str:
    """A reset keeps no prompt, so with one it was remote, even if the opaque item was stripped."""
    if record.summary_bytes > 0 or record.history is None:
        return "local"
    kinds = {item.kind for item in record.history}
    if "opaque" in kinds:
        return "remote"
    if "summary" in kinds:
        return "local"
    return "remote" if "user" in kinds else "token_budget"
