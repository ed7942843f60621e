"""Shortening a generated conversation further than Hypothesis can.

A budget bug needs a certain total, so deleting any one message hides it and Hypothesis stops.
Here a deleted message can leave its words to another one.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from simlib.formats.messages import Message, contents
from simlib.testing.messages import WORD, estimate_tokens


def simplify(messages: list[Message], fails: Callable[[list[Message]], bool]) -> list[Message]:
    """Delete messages for as long as the conversation stays valid and still fails."""
    while shorter := next(filter(fails, _shorter(messages)), None):
        messages = shorter
    return messages


def _shorter(messages: list[Message]) -> Iterator[list[Message]]:
    for index in range(len(messages)):
        rest = _without(messages, index)
        if not _is_valid(rest):
            continue
        yield rest
        freed = estimate_tokens(messages) - estimate_tokens(rest)
        for heir in range(len(list(_texts(rest)))):
            grown = copy.deepcopy(rest)
            holder, key = list(_texts(grown))[heir]
            holder[key] += WORD * freed
            yield grown


def _without(messages: list[Message], index: int) -> list[Message]:
    """The conversation less one message. A call and its output go together."""
    gone = contents(messages[index])
    calls = {*gone.calls, gone.answers} - {None}
    rest = []
    for message in messages[:index] + messages[index + 1 :]:
        if "tool_calls" in message:
            left = [call for call in message["tool_calls"] if call["id"] not in calls]
            rest += [message | {"tool_calls": left}] if left else []
        elif message.get("call_id", message.get("tool_call_id")) not in calls:
            rest.append(message)
    return rest


def _is_valid(messages: list[Message]) -> bool:
    """Whether a user still speaks first, and reasoning still leads to something."""
    roles = [contents(message).role for message in messages if message.get("role") != "system"]
    follow_reasoning = {
        b for a, b in zip(roles, [*roles[1:], ""], strict=False) if a == "reasoning"
    }
    return roles[:1] == ["user"] and follow_reasoning <= {"assistant"}


def _texts(messages: list[Message]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each text, as the dict that holds it and its key there."""
    for message in messages:
        for key in ("content", "output", "text", "encrypted_content"):
            if isinstance(message.get(key), str):
                yield message, key
            elif isinstance(message.get(key), list):
                yield from _texts(message[key])
