"""History items as they travel between Codex and the server: making them and measuring them."""

import base64
import functools
import json
import struct
import zlib

from .errors import Unrecordable

PATTERN = "lorem-ipsum-dolor-sit-amet-"
SUMMARY_OPENING = "Another language model"
TOOL_NAME = "tool"
AGENT_TYPES = {"task": "NEW_TASK", "progress": "MESSAGE", "final": "FINAL_ANSWER"}
# Codex's addresses for a sub-agent and for the agent that leads it. They are not directories.
AGENT_ADDRESSES = {"author": "/root/a", "recipient": "/root"}


def filler(size, label=""):
    """ASCII text of exactly `size` bytes. It has no spaces, because Codex trims some texts."""
    return (label + PATTERN * -(-size // len(PATTERN)))[:size]


def dense(value):
    """JSON as Codex writes it."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def parts(item):
    content = item.get("content") or item.get("output") or []
    return [{"text": content}] if isinstance(content, str) else content


def payload(item):
    """The text that an item's size is the size of."""
    match item.get("type"):
        case "additional_tools":
            return dense(item["tools"])
        case "function_call":
            return item["name"] + item["arguments"]
        case "reasoning" | "compaction":
            return item.get("encrypted_content") or ""
    addresses = [item.get(key, "") for key in AGENT_ADDRESSES]
    return "".join(addresses + [part.get("text", "") for part in parts(item)])


def size(item):
    return len(payload(item).encode())


def image_count(item):
    return [part.get("type") for part in parts(item)].count("input_image")


def assistant_message(text):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content}


def developer_message(length):
    content = [{"type": "input_text", "text": filler(length, "developer:")}]
    return {"type": "message", "role": "developer", "content": content}


def agent_message(length, kind):
    heading = f"Message Type: {AGENT_TYPES[kind]}\n"
    addresses = len("".join(AGENT_ADDRESSES.values()))
    if length < addresses + len(heading):
        raise Unrecordable(f"this agent message needs at least {addresses + len(heading)} bytes")
    content = [{"type": "input_text", "text": filler(length - addresses, heading)}]
    return {"type": "agent_message", **AGENT_ADDRESSES, "content": content}


def user_input(length, label, images=0):
    """What a client sends for a user's message."""
    pictures = [{"type": "image", "url": black_square()} for _ in range(images)]
    return [*pictures, {"type": "text", "text": filler(length, label)}]


@functools.cache
def black_square(side=1024):
    """A greyscale PNG, as a data URL."""
    rows = bytes(side * (1 + side))  # Each row opens with a filter byte.
    png = b"\x89PNG\r\n\x1a\n"
    for chunk in (
        b"IHDR" + struct.pack(">2IB4x", side, side, 8),
        b"IDAT" + zlib.compress(rows),
        b"IEND",
    ):
        png += (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
