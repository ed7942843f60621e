"""Messages of the Chat Completions and Responses APIs: reading one, and a list as a scenario."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from simlib.formats.scenarios import scenario
from simlib.model.errors import InputError
from simlib.model.scenario import Scenario

Message = dict[str, Any]

SYSTEM_ROLES = ("system", "developer")
_CALL_TYPES = ("function_call", "custom_tool_call")
_OUTPUT_TYPES = ("function_call_output", "custom_tool_call_output")
_IMAGE_TYPES = ("image_url", "input_image")


@dataclass(frozen=True)
class Contents:
    """What a message holds, whichever API it was written for."""

    role: str
    """`system`, `developer`, `user`, `assistant`, `tool` for an output, or `reasoning`."""
    text: str = ""
    images: int = 0
    calls: dict[str, str] = field(default_factory=dict)
    """The name and arguments of each tool call, by its id."""
    answers: str | None = None
    """The id of the call whose output this is."""


def contents(message: Message) -> Contents:
    """Read a message of either API. Raises InputError for anything else."""
    match message:
        case {"type": "reasoning"}:
            return Contents("reasoning", message.get("encrypted_content") or "")
        case {"type": kind, "call_id": str(call)} if kind in _CALL_TYPES:
            return Contents("assistant", calls={call: _call_text(message)})
        case {"type": kind, "call_id": str(call)} if kind in _OUTPUT_TYPES:
            return Contents("tool", *_text_and_images(message.get("output")), answers=call)
        case {"role": "tool", "tool_call_id": str(call)}:
            return Contents("tool", *_text_and_images(message.get("content")), answers=call)
        case {"role": "system" | "developer" | "user" | "assistant" as role}:
            calls = dict(map(_chat_call, message.get("tool_calls") or []))
            return Contents(role, *_text_and_images(message.get("content")), calls=calls)
    raise InputError(f"not a Chat Completions or Responses message: {message!r:.80}")


def _chat_call(call: Message) -> tuple[str, str]:
    match call:
        case {"id": str(name), "function": dict(body)} | {"id": str(name), "custom": dict(body)}:
            return name, _call_text(body)
    raise InputError(f"not a tool call: {call!r:.80}")


def _call_text(call: Message) -> str:
    return f"{call.get('name', '')}{call.get('arguments') or call.get('input') or ''}"


def _text_and_images(content: object) -> tuple[str, int]:
    if content is None or isinstance(content, str):
        return content or "", 0
    if not (isinstance(content, list) and all(isinstance(part, dict) for part in content)):
        raise InputError(f"content is neither text nor a list of parts: {content!r:.80}")
    text = "".join(part.get("text") or part.get("refusal") or "" for part in content)
    return text, sum(part.get("type") in _IMAGE_TYPES for part in content)


def from_messages(messages: Iterable[Message]) -> Scenario:
    """The scenario in which Codex has this conversation. It holds sizes and no text.

    Opening system messages become the initial context, and each user message starts a turn. A turn
    ends with a response that calls nothing, so one that lacks it gets an empty one.
    """
    script = _Script()
    for index, message in enumerate(messages):
        try:
            script.add(contents(message))
        except ValueError as error:
            raise InputError(f"messages[{index}]: {error}") from None
    if not script.steps:
        raise InputError("the messages hold no turn")
    return scenario(context={"bytes": script.context_bytes}, steps=script.steps)


class _Script:
    """Steps under construction. The turn's last response is always the one that calls nothing."""

    def __init__(self) -> None:
        self.context_bytes = 0
        self.steps: list[dict[str, Any]] = []
        self.responses: list[dict[str, Any]] = []
        self.response: dict[str, Any] = {}  # The one that the model is producing.
        self.unanswered: dict[str, dict[str, int]] = {}

    def add(self, message: Contents) -> None:
        size = len(message.text.encode())
        if message.role == "user":
            self.start_turn(size, message.images)
        elif message.role in SYSTEM_ROLES and self.steps:
            self.steps.append({"developer": size})
        elif message.role in SYSTEM_ROLES:
            self.context_bytes += size
        elif message.answers is not None:
            self.add_output(message.answers, size)
        else:
            self.add_to_response(message, size)

    def start_turn(self, size: int, images: int) -> None:
        self.response = {"text": 0}
        self.responses = [self.response]
        pictures = {"images": images} if images else {}
        self.steps.append({"user": size, **pictures, "responses": self.responses})

    def add_to_response(self, message: Contents, size: int) -> None:
        if not self.steps:  # The assistant speaks first.
            self.start_turn(0, 0)
        key = "reasoning" if message.role == "reasoning" else "text"
        self.response[key] = self.response.get(key, 0) + size
        if message.calls and self.response is self.responses[-1]:
            self.responses.append({"text": 0})
        for call, text in message.calls.items():
            self.unanswered[call] = {"call": len(text.encode()), "output": 0}
            self.response.setdefault("tools", []).append(self.unanswered[call])

    def add_output(self, call: str, size: int) -> None:
        if call not in self.unanswered:
            raise InputError(f"no call is waiting for the output of {call!r}")
        self.unanswered.pop(call)["output"] = size
        self.response = self.responses[-1]
