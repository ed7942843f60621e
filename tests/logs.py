"""Writing small Codex logs, in the shapes that different versions gave them."""

import base64
import json
import struct
from datetime import datetime, timedelta

from tests.recordings import RECORDINGS

LOGGED = sorted(path.parent.name for path in RECORDINGS.glob("*/rollout.jsonl.zst"))
START = datetime(2026, 4, 1, 12)
USABLE = 258_400


def recorded(name):
    """A recording's log and config."""
    return RECORDINGS / name / "rollout.jsonl.zst", RECORDINGS / name / "config.toml"


def time_ordered_id(number):
    return f"019d0000-{number:04x}-7000-8000-{number:012x}"


def message(role, text, *more_parts):
    parts = [{"type": "input_text", "text": text}, *more_parts]
    return {"type": "message", "role": role, "content": parts}


def image(header, padding=0, detail="original"):
    url = "data:image/png;base64," + base64.b64encode(header + bytes(padding)).decode()
    return {"type": "input_image", "image_url": url, "detail": detail}


def png(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height)


class LogWriter:
    """Each method appends records and returns the writer."""

    def __init__(self, version="0.177.4", number=0, model="gpt-5.5", **meta):
        self.lines, self.now, self.model = [], START, model
        self.id, self.number, self.cumulative, self.calls = time_ordered_id(number), number, 0, 0
        facts = {"id": self.id, "cli_version": version, "model_provider": "openai"}
        self.add("session_meta", facts | meta)

    def add(self, kind, payload, **more):
        line = {"timestamp": self.now.isoformat(timespec="milliseconds") + "Z", **more}
        self.lines.append(json.dumps(line | {"type": kind, "payload": payload}, separators=",:"))
        return self

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)
        return self

    def event(self, kind, **fields):
        return self.add("event_msg", {"type": kind, **fields})

    def item(self, payload):
        return self.add("response_item", payload)

    def start(self, usable=USABLE):
        self.number += 1
        turn_id = time_ordered_id(self.number)
        return self.event("task_started", turn_id=turn_id, model_context_window=usable)

    def prompt(self, text="u" * 400, *parts):
        return self.add("turn_context", {"model": self.model}).item(message("user", text, *parts))

    def turn(self, text="u" * 400, *parts, usable=USABLE):
        return self.start(usable).prompt(text, *parts)

    def count(self, given, output=100, reasoning=0, total=None, usable=USABLE, cached=0):
        self.cumulative += given + output
        usage = {
            "input_tokens": given,
            "cached_input_tokens": cached,
            "output_tokens": output,
            "reasoning_output_tokens": reasoning,
            "total_tokens": given + output if total is None else total,
        }
        whole = {"input_tokens": 1, "total_tokens": self.cumulative}
        info = {"last_token_usage": usage, "total_token_usage": whole}
        return self.event("token_count", info=info | {"model_context_window": usable})

    def again(self):
        self.lines.append(self.lines[-1])
        return self

    def reason(self, ciphertext):
        return self.item({"type": "reasoning", "encrypted_content": ciphertext})

    def call(self, arguments=None, name="shell"):
        self.calls += 1
        call = {"name": name, "arguments": arguments or f"{self.calls:095}"}
        return self.item({"type": "function_call", "call_id": f"c{self.calls:03}", **call})

    def output(self, body):
        output = {"call_id": f"c{self.calls:03}", "output": body}
        return self.item({"type": "function_call_output", **output})

    def step(self, given, output_bytes=396, arguments=None, **usage):
        return self.call(arguments).count(given, **usage).output("o" * output_bytes)

    def answer(self, given, **usage):
        self.item(message("assistant", "a" * 400)).count(given, **usage)
        return self.event("task_complete")

    def compact(self, *kept, recount=5_000):
        history = kept or (message("user", "u" * 400), OPAQUE)
        self.add("compacted", {"message": "", "replacement_history": history})
        return self.count(0, 0, total=recount)

    def text(self):
        return "".join(line + "\n" for line in self.lines)

    def save(self, folder):
        path = folder / f"rollout-2026-04-01T12-00-00-{self.id}.jsonl"
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text(), encoding="utf-8")
        return path


OPAQUE = {"type": "compaction", "encrypted_content": "e" * 4_000}


def routine(number=0, limit=244_800, **meta):
    """One turn whose third tool output takes the count to `limit` exactly."""
    log = LogWriter(number=number, **meta).turn().step(10_000).step(100_000, cached=9_000)
    return log.step(limit - 200, cached=90_000).compact().answer(9_000, cached=4_000)
