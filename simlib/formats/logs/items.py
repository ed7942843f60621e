"""An item of history in a log: what kind it is, and how large. Its text is let go."""

import re
from collections.abc import Callable

import msgspec

from simlib.formats.logs.images import image_charge
from simlib.formats.logs.schema import ItemMetadata, Part, Payload
from simlib.rules.estimates import IMAGE_BYTES, NAMESPACE_BYTES

SUMMARY_OPENING = "Another language model"
MARKER_END = " tokens truncated…"
REDACTED = "REDACTED"  # What some tools that publish logs put in place of ciphertext.
CONTEXT_TAGS = (
    "environment_context|user_instructions|skill|user_shell_command|subagent_notification|"
    "agent_message_board_notification|codex_internal_context|goal_context|recommended_plugins|"
    r"external_\w+"
)
OPENINGS = re.compile(
    rf"\s*(?:(?P<context># AGENTS\.md instructions|<(?:{CONTEXT_TAGS})[ >])"
    r"|(?P<hook><hook_prompt[ >])"
    r"|(?P<notice><(?:turn_aborted|model_switch|context_window_reminder)>)"
    r"|(?P<guidance><context_window_guidance>)"
    r"|(?P<window><context_window>))",
    re.IGNORECASE,
)
MAIL = {"FINAL_ANSWER": "final", "MESSAGE": "progress", "CHANNEL_POST": "progress"}
WINDOW_IDS = "window identifiers"  # The name of the message that only token-budget mode writes.


class LogItem(msgspec.Struct, gc=False):
    kind: str
    bytes: int  # Of its text or ciphertext.
    extra_bytes: int = 0  # What Codex charges beside the text.
    name: str | None = None
    call_id: str | None = None
    digest: int = 0  # The same for two calls with one name and the same arguments.
    images: int = 0
    image_bytes: int = 0  # Their share of `extra_bytes`.
    inline_bytes: int = 0  # Their share of the line.
    derived_bytes: int = 0  # Of a context message: what comes from the model, not the settings.
    mail: str | None = None
    stripped: bool = False  # Its ciphertext is not in the log.
    has_marker: bool = False  # A message that says it has lost its middle.
    json_bytes: int = 0  # The whole item as JSON, with images at their charge.
    metadata: ItemMetadata | None = None
    line: int | None = None


decode_payload = msgspec.json.Decoder(Payload).decode


def measure(raw: msgspec.Raw, metadata: ItemMetadata | None, line: int | None) -> LogItem | None:
    """None for a type that the model is never sent."""
    payload = decode_payload(raw)
    if (reader := READERS.get(payload.type)) is None:
        return None
    item = reader(payload)
    item.json_bytes = len(raw) - item.inline_bytes + item.image_bytes
    item.metadata, item.line = metadata, line
    if metadata is not None and metadata.client_authored and payload.role == "developer":
        item.kind = "developer"
    return item


def size(text: str | None) -> int:
    if text is None:
        return 0
    return len(text) if text.isascii() else len(text.encode())


def parts_of(body: object) -> list[Part]:
    if isinstance(body, dict):  # The oldest logs wrap an output.
        body = body.get("content")
    if isinstance(body, str):
        return [Part(body)]
    return body if isinstance(body, list) else []


def of_parts(kind: str, parts: list[Part]) -> LogItem:
    item = LogItem(kind, 0)
    for part in parts:
        if part.text is not None:
            item.bytes += size(part.text)
        elif part.type == "input_image":
            item.images += 1
            item.image_bytes += image_charge(part)
            item.inline_bytes += len(part.image_url)
        elif part.encrypted_content:
            item.extra_bytes += (9 * len(part.encrypted_content) + 15) // 16
    item.extra_bytes += item.image_bytes
    return item


def message(payload: Payload) -> LogItem:
    parts = parts_of(payload.content)
    item = of_parts("assistant", parts)
    if payload.role == "assistant":
        return item
    texts = [part.text for part in parts if part.text]
    tags = [found.lastgroup if (found := OPENINGS.match(text)) else None for text in texts]
    item.has_marker = any(MARKER_END in text for text in texts)
    passthrough = payload.internal_chat_message_metadata_passthrough
    labels = (passthrough and passthrough.content_item_kinds) or []
    if payload.role == "user":
        item.kind = user_kind(texts, tags, labels)
    elif "window" in tags:
        item.kind, item.name, item.derived_bytes = "context", WINDOW_IDS, item.bytes
    else:
        item.kind = developer_kind(tags, labels)
        derived = zip(texts, tags, strict=True)
        item.derived_bytes = sum(size(t) for t, tag in derived if tag in ("notice", "guidance"))
    return item


def user_kind(texts: list[str], tags: list[str | None], labels: list[str]) -> str:
    for kind in ("hook", "notice", "context"):
        for text, tag in zip(texts, tags, strict=True):
            if tag == kind and text.rstrip().endswith(">"):
                return kind
    if "compaction.summary" in labels:
        return "summary"
    if labels and "unknown" not in labels:
        return "user" if any(label.startswith("user.") for label in labels) else "context"
    return "summary" if texts and texts[0].startswith(SUMMARY_OPENING) else "user"


def developer_kind(tags: list[str | None], labels: list[str]) -> str:
    if labels == ["model.base_instructions"]:
        return "instructions"
    if tags == ["notice"] or labels == ["model.instructions"]:
        return "notice"
    return "developer" if labels == ["unknown"] else "context"


def agent_message(payload: Payload) -> LogItem:
    parts = parts_of(payload.content)
    item = of_parts("agent", parts)
    item.bytes += size(payload.author) + size(payload.recipient)
    heading = re.match(r"Message Type: (\w+)", (parts and parts[0].text) or "")
    item.mail = MAIL.get(heading[1], "task") if heading else "task"
    return item


def ciphertext(payload: Payload) -> LogItem:
    kind = "reasoning" if payload.type == "reasoning" else "opaque"
    if payload.encrypted_content is None or payload.encrypted_content == REDACTED:
        return LogItem(kind, 0, stripped=True)
    return LogItem(kind, len(payload.encrypted_content))


def call(payload: Payload) -> LogItem:
    name = payload.name
    arguments = payload.arguments if isinstance(payload.arguments, str) else payload.input
    namespace = size(payload.namespace) or NAMESPACE_BYTES
    total = size(name) + size(arguments)
    return LogItem("call", total, namespace, name, payload.call_id, hash((name, arguments)))


def built_in_call(payload: Payload) -> LogItem:
    arguments = msgspec.json.encode(payload.action or payload.arguments)
    name = payload.type.removesuffix("_call")
    return LogItem("call", len(arguments), 0, name, payload.call_id, hash(arguments))


def image_generation(payload: Payload) -> LogItem:
    item = LogItem("call", size(payload.revised_prompt), name="image_generation")
    if len(payload.result) > len("null"):
        item.images, item.inline_bytes = 1, len(payload.result)
        item.image_bytes = item.extra_bytes = IMAGE_BYTES
    return item


def output(payload: Payload) -> LogItem:
    body = payload.output
    if isinstance(body, str):
        item = LogItem("output", size(body))
    else:
        item = of_parts("output", parts_of(body))
    item.call_id = payload.call_id
    item.extra_bytes += size(payload.call_id) + size(payload.name) + size(payload.namespace)
    return item


def schemas(payload: Payload) -> LogItem:
    kind = "tools" if payload.type == "additional_tools" else "output"
    return LogItem(kind, len(payload.tools), call_id=payload.call_id)


READERS: dict[str, Callable[[Payload], LogItem]] = {
    "message": message,
    "agent_message": agent_message,
    "reasoning": ciphertext,
    "compaction": ciphertext,
    "compaction_summary": ciphertext,
    "function_call": call,
    "custom_tool_call": call,
    "local_shell_call": built_in_call,
    "web_search_call": built_in_call,
    "tool_search_call": built_in_call,
    "image_generation_call": image_generation,
    "function_call_output": output,
    "custom_tool_call_output": output,
    "tool_search_output": schemas,
    "additional_tools": schemas,
}


def text_of(raw: msgspec.Raw) -> str:
    """What an item says, for a user who asks to see it."""
    payload = decode_payload(raw)
    texts = [part.text for part in parts_of(payload.content or payload.output) if part.text]
    return " ".join(texts) or str(payload.arguments or payload.input or "")
