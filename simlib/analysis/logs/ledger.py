"""History as Codex held it, and Codex's count of it, redone from the log."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from simlib.analysis.logs.beats import Beat, Exchange, Held, LogTurn, Reading, Recount, Rewrite
from simlib.formats.logs.items import LogItem
from simlib.model.vocabulary import UNSET, Kind
from simlib.rules.ciphertext import reasoning_bytes
from simlib.rules.estimates import BYTES_PER_TOKEN, estimate, new_item, tokens_in
from simlib.rules.fates import REBUILT_KINDS
from simlib.rules.retention import newest_user_text
from simlib.rules.triggers import starts_turn
from simlib.rules.truncation import marker_bytes

BOUNDARIES = frozenset(str(kind) for kind in Kind if starts_turn(kind))
MODEL_MADE = frozenset(("assistant", "reasoning", "call", "opaque"))


class Habits(NamedTuple):
    """How the Codex that wrote the log counted."""

    whole_json: bool  # Before 0.156 an item cost its whole JSON.
    encrypts: bool  # Its reasoning had ciphertext, even if the log has lost it.
    instructions_tokens: int
    output_limit: Callable[[LogTurn], int]


class Arrival(Struct, frozen=True, gc=False):
    held: Held
    step: int
    window: int
    request: int
    built: bool


class Ledger:
    def __init__(self, habits: Habits) -> None:
        self.habits = habits
        self.arrivals: list[Arrival] = []
        self.history: list[Held] = []
        self.inherited_history: list[Held] = []  # What a fork began with.
        self.rolled_back: list[int] = []
        self.imputed = self.inheriting = False
        self.step = self.window = self.requests = 0
        self.output_limit = UNSET
        self.total = self.reasoning = self.earlier_reasoning = 0  # Estimates, summed over history.
        self.covered = self.covered_reasoning = 0  # The first two, when usage was last reported.
        self.reported, self.includes_reasoning = 0, False
        self.served = 0  # As `reported`, but an overflow does not rewrite it.
        self.baseline, self.baseline_is_final = UNSET, False

    def reading(self) -> Reading:
        earlier = min(self.earlier_reasoning, self.covered_reasoning)
        pending = max(0, self.total - self.covered)
        return Reading(
            self.reported, pending, earlier * (not self.includes_reasoning), self.baseline
        )

    def play_turn(self, turn: LogTurn, step: int) -> None:
        self.step, self.output_limit = step, self.habits.output_limit(turn)
        if self.inheriting and not turn.inherited:
            self.inherited_history = self.history[:]
        self.inheriting = turn.inherited
        self.play(turn.before)
        turn.reading = self.reading()
        self.play(turn.beats)
        turn.entered, turn.last_size = len(self.arrivals), self.served + self.reading().pending
        self.requests += turn.error is not None

    def play(self, beats: list[Beat]) -> None:
        for beat in beats:
            if isinstance(beat, Exchange):
                self.exchange(beat)
            elif isinstance(beat, LogItem):
                self.enter(beat)
            elif isinstance(beat, Rewrite):
                self.rewrite(beat)
            elif isinstance(beat, Recount):
                self.reported, self.includes_reasoning = beat.tokens, not beat.overflow
                if not beat.overflow:
                    self.cover()
            else:
                self.roll_back(beat.turns)

    def sized(self, item: LogItem, number: int) -> Held:
        kind, size, truncated = item.kind, item.bytes, item.has_marker
        if kind == "reasoning" or (kind == "opaque" and self.habits.whole_json):
            return Held(number, item, size, estimate(Kind.REASONING, size))
        if kind == "opaque":
            return Held(number, item, size, estimate(Kind.OPAQUE, size))
        if kind == "output":
            limit = output_limit_of(item) or self.output_limit
            if truncated := size > limit * BYTES_PER_TOKEN:
                size = limit * BYTES_PER_TOKEN + marker_bytes(size, limit)
        beside_text = item.extra_bytes
        if self.habits.whole_json and item.json_bytes:
            beside_text = max(0, item.json_bytes - item.bytes)
        return Held(number, item, size, tokens_in(size + beside_text), truncated)

    def arrive(self, item: LogItem, built: bool) -> Held:
        held = self.sized(item, len(self.arrivals))
        self.arrivals.append(Arrival(held, self.step, self.window, self.requests, built))
        return held

    def enter(self, item: LogItem) -> None:
        self.append(self.arrive(item, False))

    def append(self, held: Held) -> None:
        self.history.append(held)
        self.total += held.estimate
        if held.item.kind == "reasoning":
            self.reasoning += held.estimate
        elif held.item.kind in BOUNDARIES:
            self.earlier_reasoning = self.reasoning

    def cover(self) -> None:
        self.covered, self.covered_reasoning = self.total, self.reasoning
        self.served = self.reported

    def send(self, exchange: Exchange) -> None:
        exchange.entered, exchange.held_tokens = len(self.arrivals), self.total
        self.requests += 1

    def exchange(self, exchange: Exchange) -> None:
        self.send(exchange)
        self.impute_reasoning(exchange)
        for item in exchange.items:
            self.enter(item)
        if exchange.usage is not None and (exchange.counted or exchange.items):
            self.reported = exchange.usage.total_tokens
            if exchange.counted:
                self.includes_reasoning = exchange.includes_reasoning
            self.cover()
            if not self.baseline_is_final:
                self.baseline, self.baseline_is_final = exchange.usage.input_tokens, True
        for item in exchange.outputs:
            self.enter(item)
        exchange.reading = self.reading()

    def impute_reasoning(self, exchange: Exchange) -> None:
        stripped = [item for item in exchange.items if item.stripped]
        if stripped and exchange.usage is not None and self.habits.encrypts:
            self.imputed = True
            for item in stripped:
                item.bytes = reasoning_bytes(
                    exchange.usage.reasoning_output_tokens // len(stripped)
                )

    def rewrite(self, rewrite: Rewrite) -> None:
        rewrite.reading, rewrite.before = self.reading(), self.history
        rewrite.resumed_reading = rewrite.reading._replace(pending=self.after_last_answer())
        if rewrite.exchange is not None:
            self.send(rewrite.exchange)
        rewrite.window = self.window = max(self.window + 1, rewrite.record.window_number or 0)
        items = replacement_items(rewrite)
        sources = sources_of(items, self.history)
        rewrite.after = [
            self.arrive(item, True) if source is None else self.sized(item, source)
            for item, source in zip(items, sources, strict=True)
        ]
        self.replace_history(rewrite.after)
        has_prefix = any(item.kind == "instructions" for item in items)
        estimated = self.total + (0 if has_prefix else self.habits.instructions_tokens)
        self.reported = estimated if rewrite.recount is None else rewrite.recount
        self.includes_reasoning, self.baseline, self.baseline_is_final = True, self.reported, False
        self.cover()

    def after_last_answer(self) -> int:
        """What a restarted Codex takes to be pending."""
        pending = 0
        for held in reversed(self.history):
            if held.item.kind in MODEL_MADE:
                break
            pending += held.estimate
        return pending

    def replace_history(self, history: list[Held]) -> None:
        self.history = []
        self.total = self.reasoning = self.earlier_reasoning = 0
        for held in history:
            self.append(held)

    def roll_back(self, turns: int) -> None:
        """The last turns go, and the context updates directly before them."""
        starts = [at for at, held in enumerate(self.history) if held.item.kind in ("user", "agent")]
        if turns == 0 or not starts:
            return
        end = starts[-min(turns, len(starts))]
        while end > starts[0] and self.history[end - 1].item.kind in ("context", "notice"):
            end -= 1
        self.rolled_back += (held.id for held in self.history[end:])
        before = self.total
        self.replace_history(self.history[:end])
        self.reported = max(0, self.reported - (before - self.total))  # Until Codex recounts.
        self.cover()


def output_limit_of(item: LogItem) -> int | None:
    return None if item.metadata is None else item.metadata.fallback_token_limit_override


def replacement_items(rewrite: Rewrite) -> list[LogItem]:
    """The new history, with what an old or a stripped log leaves out put back."""
    items, line = rewrite.record.history, rewrite.line
    if items is None:
        return [*kept_prompts(rewrite), LogItem("summary", rewrite.record.summary_bytes, line=line)]
    kinds = {item.kind for item in items}
    if rewrite.route == "remote" and "opaque" not in kinds:
        return [*items, LogItem("opaque", 0, stripped=True, line=line)]
    if rewrite.route == "local" and "summary" not in kinds:
        for item in [item for item in items if item.kind == "user"][-1:]:
            item.kind = "summary"
    return items


def kept_prompts(rewrite: Rewrite) -> list[LogItem]:
    prompts = [held.item for held in rewrite.before if held.item.kind == "user"]
    sizes = [new_item(Kind.USER, item.bytes, 0, BYTES_PER_TOKEN) for item in prompts]
    kept = zip(prompts[::-1], newest_user_text(sizes)[::-1], strict=False)
    bare = {"images": 0, "extra_bytes": 0, "image_bytes": 0, "json_bytes": 0}
    return [replace(item, bytes=size.bytes, **bare) for item, size in kept][::-1]


def sequence_of(item: LogItem) -> int | None:
    return None if item.metadata is None else item.metadata.history_sequence


def sources_of(items: list[LogItem], history: list[Held]) -> list[int | None]:
    """For each item of a replacement, the id that it had in history; None if it is new."""
    by_sequence = {sequence_of(held.item): held.id for held in history}
    by_size, by_kind = defaultdict(list), defaultdict(list)
    for held in history:
        if held.item.kind not in REBUILT_KINDS and held.item.kind != "opaque":
            by_size[held.item.kind, held.bytes].append(held.id)
            by_kind[held.item.kind].append(held.id)
    newest_summary = next(
        (item for item in items[::-1] if item.kind in ("summary", "opaque")), None
    )
    sources: list[int | None] = []
    ceiling = UNSET
    for item in reversed(items):
        if (sequence := sequence_of(item)) is not None:
            source = by_sequence.get(sequence)
        elif item is newest_summary:
            source = None
        else:  # Order is kept, so it is the nearest of its size or, if it was cut, of its kind.
            source = last_below(by_size[item.kind, item.bytes], ceiling)
            source = last_below(by_kind[item.kind], ceiling) if source is None else source
            ceiling = ceiling if source is None else source
        sources.append(source)
    return sources[::-1]


def last_below(ids: list[int], ceiling: int) -> int | None:
    position = bisect_left(ids, ceiling)
    return ids[position - 1] if position else None
