"""Hypothesis strategies for conversations in the Chat Completions and Responses formats.

Every conversation is one that the API accepts. It shrinks towards a single short user message.
"""

import bisect
import itertools
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from hypothesis import strategies as st

from simlib.formats.messages import Message, contents

Api = Literal["chat", "responses"]
TokenCounter = Callable[[list[Message]], int]

WORD = " the"
"""What fills a text: four bytes, one word and one token, so that most counters agree on it."""

_MOST_EVENTS = 30
_MOST_WORDS_PER_TOKEN = 16
_WORDS_WHEN_FREE = 20


def estimate_tokens(messages: list[Message]) -> int:
    """A token for every four bytes of text, call names and arguments, rounded up per message."""
    texts = (each.text + "".join(each.calls.values()) for each in map(contents, messages))
    return sum(-(-len(text.encode()) // len(WORD)) for text in texts)


class _Said(NamedTuple):
    """A message of plain text."""

    role: str
    words: int
    in_parts: bool = False


class _ToolRound(NamedTuple):
    """A response that calls tools in parallel, and their outputs."""

    outputs: list[int]
    remark: int | None
    reasoning: int | None
    last_finishes_first: bool


def _text(label: str, words: int) -> str:
    return label + WORD * words


def _said(event: _Said, number: int, api: Api) -> Message:
    text = _text(f"{event.role[0]}{number}", event.words)
    if not event.in_parts:
        return {"role": event.role, "content": text}
    part = "text" if api == "chat" else "output_text" if event.role == "assistant" else "input_text"
    return {"role": event.role, "content": [{"type": part, "text": text}]}


def _tool_round(event: _ToolRound, number: int, api: Api) -> Iterator[Message]:
    outputs = {f"c{number}_{i}": _text("ok", words) for i, words in enumerate(event.outputs)}
    finished = list(outputs.items())[:: -1 if event.last_finishes_first else 1]
    remark = None if event.remark is None else _text(f"a{number}", event.remark)
    function = {"name": "f", "arguments": "{}"}
    if api == "chat":
        calls = [{"id": call, "type": "function", "function": dict(function)} for call in outputs]
        yield {"role": "assistant", "content": remark, "tool_calls": calls}
        yield from ({"role": "tool", "tool_call_id": c, "content": text} for c, text in finished)
        return
    if event.reasoning is not None:
        secret = _text(f"r{number}", event.reasoning)
        yield {
            "type": "reasoning",
            "id": f"rs_{number}",
            "summary": [],
            "encrypted_content": secret,
        }
    if remark:
        yield {"role": "assistant", "content": remark}
    yield from ({"type": "function_call", "call_id": call, **function} for call in outputs)
    yield from ({"type": "function_call_output", "call_id": c, "output": t} for c, t in finished)


def _written(events: list[_Said | _ToolRound], api: Api) -> list[Message]:
    return list(
        itertools.chain.from_iterable(
            [_said(event, n, api)] if isinstance(event, _Said) else _tool_round(event, n, api)
            for n, event in enumerate(events)
        )
    )


def conversations(
    api: Api = "chat", *, budget: int = 1000, count_tokens: TokenCounter = estimate_tokens
) -> st.SearchStrategy[list[Message]]:
    """Lists of messages sized around `budget`: under it, just over it and far over it.

    There may be a system message; then a user speaks, and any mix of user messages, answers and
    parallel tool calls follows. Some messages exceed the budget alone. No two texts are the same,
    tool outputs apart.
    """
    if api not in ("chat", "responses"):
        raise ValueError(f"api must be 'chat' or 'responses', not {api!r}")

    def words_to_overflow(before: list[_Said], after: list[_Said | _ToolRound]) -> int:
        """The shortest user message that takes these events over the budget."""

        def overflows(words: int) -> bool:
            return count_tokens(_written([*before, _Said("user", words), *after], api)) > budget

        enough = 1
        while not overflows(enough):
            if enough > budget * _MOST_WORDS_PER_TOKEN:  # The counter ignores length.
                return _WORDS_WHEN_FREE
            enough *= 2
        return bisect.bisect_left(range(enough), True, key=overflows)

    full = words_to_overflow([], [])
    modest = st.integers(0, full // 4)
    # Widest first: shrinking moves a size to the first range, where it is free to grow.
    sizes = st.one_of([st.integers(0, 2 * full // share) for share in (1, 2, 8, 16, 32)])
    events = st.one_of(
        st.builds(_Said, st.sampled_from(["user", "assistant"]), sizes, st.booleans()),
        st.builds(
            _ToolRound,
            st.lists(sizes, min_size=1, max_size=4),
            st.none() | modest,
            st.none() | modest,
            st.booleans(),
        ),
    )

    @st.composite
    def conversation(draw: st.DrawFn) -> list[Message]:
        system = draw(st.lists(st.builds(_Said, st.just("system"), sizes), max_size=1))
        rest = draw(st.lists(events, max_size=_MOST_EVENTS))
        just_over = draw(st.booleans())
        opening = words_to_overflow(system, rest) if just_over else draw(sizes)
        return _written([*system, _Said("user", opening), *rest], api)

    return conversation()
