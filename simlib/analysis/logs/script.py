"""A logged session's turns as the steps of a scenario, before they are fitted to its usage."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from simlib.analysis.logs.beats import OVERFLOW, Beat, Exchange, LogTurn, Rewrite
from simlib.analysis.logs.reasons import Check, due_at_turn_end
from simlib.analysis.logs.session import Session
from simlib.formats.logs.items import LogItem
from simlib.formats.logs.records import seconds_between
from simlib.formats.logs.schema import Usage
from simlib.model.fields import MAX_BYTES
from simlib.model.steps import Response, Size, Step, Tool
from simlib.model.vocabulary import Kind
from simlib.rules.estimates import BYTES_PER_TOKEN, REASONING_ENVELOPE_BYTES, estimate, tokens_in
from simlib.rules.notices import NEW_CONTEXT_CALL_BYTES
from simlib.rules.routes import SUMMARY_PREFIX_BYTES

Keys = dict[str, Any]
MAX_IMAGES = 10_000
AT_LIMIT = ("context_limit", "unexplained")


@dataclass(slots=True)
class Target:
    """A scripted response, and the request that the log has for it."""

    keys: Keys
    input_tokens: int | None
    summary: "Summary | None"  # Of the compaction that came just before it.
    line: int | None = None

    def add_tokens(self, tokens: int) -> None:
        extra = self.keys.get("extra_tokens", 0) + tokens
        self.keys["extra_tokens"] = max(-MAX_BYTES, min(extra, MAX_BYTES))


@dataclass(slots=True)
class Summary:
    bytes: int | None  # None for a compaction that failed.
    known: bool
    fitted_bytes: int | None = None  # The size at which the next request counts as it did.


@dataclass
class Script:
    """Steps as keys, so that they can still be adjusted."""

    steps: list[Keys] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    summaries: list[Summary] = field(default_factory=list)
    verdicts: list[bool] = field(default_factory=list)  # Of each check of the limit, in order.

    def frozen(self) -> tuple[Step, ...]:
        return tuple(step_from(**keys) for keys in self.steps)


def step_from(responses: Sequence[Keys] = (), **keys: Any) -> Step:
    return Step(**keys, responses=tuple(Response(**response) for response in responses))


class ScriptMaker:
    def __init__(self, session: Session, context_bytes: int, refusals: list[LogTurn]) -> None:
        self.session, self.script, self.context_bytes = session, Script(), context_bytes
        self.refusals = set(refusals)  # Overflows that the server's window will bring about.
        self.model = session.rules.scenario.first_model
        self.answered, self.has_context = "", False
        self.summary: Summary | None = None

    def inherit(self, turns: list[LogTurn], front_tokens: int) -> None:
        """What a fork began with enters as one message, so that none of its requests is billed.

        Reasoning that Codex will count again can only come from a response, which costs a request.
        """
        self.has_context, left = True, turns[-1].last_size - front_tokens
        history = self.session.ledger.inherited_history
        reasoning = [held for held in history if held.item.kind == "reasoning"]
        exchanges = [exchange for turn in turns for exchange in turn.exchanges]
        if reasoning and exchanges and not exchanges[-1].includes_reasoning:
            prompts = sum(held.bytes for held in history if held.item.kind == "user")
            ciphertext = ciphertext_worth(sum(held.estimate for held in reasoning))
            keys = {"reasoning": Size(ciphertext, 0), "text": 0}
            self.script.steps.append({"user": prompts, "responses": [keys]})
            self.script.targets.append(Target(keys, None, None))
            self.script.verdicts += [False, False]
            left -= tokens_in(prompts)
        if left > 0:
            self.script.steps.append({"developer": min(left * BYTES_PER_TOKEN, MAX_BYTES)})

    def add_turn(self, turn: LogTurn) -> None:
        start = next((n for n, beat in enumerate(turn.beats) if is_answer(beat)), len(turn.beats))
        opening = [b for b in (*turn.before, *turn.beats[:start]) if isinstance(b, LogItem)]
        rewrites = [beat for beat in turn.beats[:start] if isinstance(beat, Rewrite)]
        self.add_injected(opening)
        if any(rewrite.resumed for rewrite in rewrites):
            self.script.steps.append({"resume": True})
        for rewrite in rewrites:
            self.add_summary(rewrite)
            if rewrite.phase == "standalone_turn":
                self.script.steps.append({"compact": True})
        if not turn.has_input:
            return
        prompts = [item for item in opening if item.kind == "user"]
        images = min(sum(item.images for item in prompts), MAX_IMAGES)
        step: Keys = {"user": total_bytes(prompts), "images": images, "responses": []}
        if turn.model not in (None, self.model):
            step["model"] = self.model = turn.model or ""
        self.script.steps.append(step)
        self.script.verdicts.append(any(each.reason in AT_LIMIT for each in rewrites))
        self.add_responses(turn, turn.beats[start:], step)

    def add_injected(self, items: list[LogItem]) -> None:
        """Small updates of the context are left to `extra_tokens`; a large one replaces it."""
        for item in items:
            if item.kind == "agent":
                self.script.steps.append({"agent": charged_bytes(item), "type": item.mail})
            elif item.kind == "developer":
                self.script.steps.append({"developer": item.bytes})
        if update := context_bytes(items):
            if self.has_context and update * 2 > self.context_bytes:
                self.script.steps.append({"context": update})
                self.context_bytes = update
            self.has_context = True

    def add_responses(self, turn: LogTurn, beats: list[Beat], step: Keys) -> None:
        responses: list[Keys] = step["responses"]
        last: Exchange | None = None
        for beat in beats:
            if is_answer(beat):
                if last is not None and not last.outputs and "hook_prompt" not in responses[-1]:
                    responses[-1].setdefault("input", 0)  # Something kept the turn going.
                responses.append(self.response(beat, None if responses else step))
                last = beat
            elif isinstance(beat, Rewrite):
                self.add_summary(beat)
                self.script.verdicts[-1] = True
            elif isinstance(beat, LogItem) and beat.kind in ("user", "agent", "hook"):
                key = "hook_prompt" if beat.kind == "hook" else "input"
                responses[-1][key] = responses[-1].get(key, 0) + beat.bytes
        if last is None or last.outputs or responses[-1].keys() & {"input", "hook_prompt"}:
            responses.append(self.ending(turn))
        elif self.failed_after(turn, last):
            self.script.summaries.append(Summary(None, known=True))
            self.script.verdicts[-1] = True

    def failed_after(self, turn: LogTurn, last: Exchange) -> bool:
        """A compaction that fails after the answer leaves the turn completed, and no record."""
        due = due_at_turn_end(Check(turn, last.reading, None), self.session.rules)
        return due and not any(rewrite.phase == "post_turn" for rewrite in turn.rewrites)

    def ending(self, turn: LogTurn) -> Keys:
        """For a turn that stops while the model still has something to answer."""
        if turn.error is None or turn in self.refusals:
            return {"abort": True}
        return {"error": OVERFLOW if turn.error == OVERFLOW else "invalid_prompt"}

    def add_summary(self, rewrite: Rewrite) -> None:
        made = [held.item for held in rewrite.after if held.item.kind in ("summary", "opaque")]
        self.summary = Summary(0, known=True)
        if made and rewrite.route != "token_budget":
            size = made[-1].bytes - SUMMARY_PREFIX_BYTES * (rewrite.route == "local")
            self.summary = Summary(max(0, size), known=not made[-1].stripped)
            self.script.summaries.append(self.summary)

    def response(self, exchange: Exchange, step: Keys | None) -> Keys:
        keys = answer_keys(exchange, self.session.rules.settings.route == "token_budget")
        gap = round(seconds_between(self.answered, exchange.sent) or 0)
        (keys if step is None else step)["after_seconds"] = gap
        self.answered, usage = exchange.answered, exchange.usage
        self.script.targets.append(
            Target(keys, usage.input_tokens if usage else None, self.summary, exchange.line)
        )
        self.script.verdicts.append(False)
        self.summary = None
        return keys


def is_answer(beat: Beat) -> TypeGuard[Exchange]:
    return type(beat) is Exchange and not (beat.summarising or beat.cut_off)


def total_bytes(items: list[LogItem]) -> int:
    return min(sum(item.bytes for item in items), MAX_BYTES)


def context_bytes(items: list[LogItem]) -> int:
    return sum(item.bytes - item.derived_bytes for item in items if item.kind == "context")


def charged_bytes(item: LogItem) -> int:
    """A scenario's outputs and mail are text, so images and ciphertext become as much of it."""
    return item.bytes + (item.extra_bytes if item.kind == "agent" else item.image_bytes)


def ciphertext_worth(tokens: int) -> int:
    return min((tokens * BYTES_PER_TOKEN + REASONING_ENVELOPE_BYTES) * 4 // 3, MAX_BYTES)


def answer_keys(exchange: Exchange, can_reset: bool) -> Keys:
    items, resets = exchange.items, can_reset and exchange.asks_for_reset
    calls = {item.call_id: item for item in items if item.call_id}
    pairs = [(calls.pop(output.call_id or "", None), output) for output in exchange.outputs]
    pairs = [(c, o) for c, o in pairs if not (resets and c and c.name == "new_context")]
    rest = [i for i in items if i.kind != "reasoning" and (not i.call_id or i.call_id in calls)]
    thoughts = [item.bytes for item in items if item.kind == "reasoning"]
    reasoning = thoughts[0] if len(thoughts) == 1 else joined_ciphertext(thoughts)
    sizes = [reasoning, total_bytes(rest), *(call.bytes if call else 0 for call, _ in pairs)]
    counted = with_tokens(sizes, exchange.usage, tokens_in(NEW_CONTEXT_CALL_BYTES) * resets)
    outputs = (charged_bytes(output) for _, output in pairs)
    return {
        "reasoning": counted[0],
        "text": counted[1] or (None if pairs or resets else 0),
        "tools": tuple(Tool(*pair) for pair in zip(counted[2:], outputs, strict=True)),
        "new_context": resets,
        "usage": exchange.usage is not None,
    }


def joined_ciphertext(sizes: list[int]) -> int:
    """One item with the estimate of several."""
    worth = sum(estimate(Kind.REASONING, size) for size in sizes)
    return ciphertext_worth(worth) if sizes else 0


def with_tokens(sizes: list[int], usage: Usage | None, spent: int) -> list[int | Size]:
    """Reasoning, text and calls, with token counts that add up to the response's output."""
    tokens = [tokens_in(size) for size in sizes]
    if usage is None or sum(tokens) + spent == usage.output_tokens:
        return list(sizes)
    whole = max(0, usage.output_tokens - spent)
    thinking = min(whole, usage.reasoning_output_tokens) if any(sizes[1:]) else whole
    shares = [(whole - thinking) * size // max(1, sum(sizes[1:])) for size in sizes[1:]]
    shares[sizes[1:].index(max(sizes[1:]))] += whole - thinking - sum(shares)
    counts = zip(sizes, (thinking, *shares), strict=True)
    return [size if count == tokens_in(size) else Size(size, count) for size, count in counts]
