"""What the stand-in for OpenAI's server counts and answers. No sockets here."""

import itertools
from dataclasses import dataclass

from . import items
from .errors import Unrecordable

MOST_REQUESTS = 5000


@dataclass
class Exchange:
    """One request, and the scripted reply that it got."""

    entry: dict  # As listed in the result.
    trigger: dict  # The phase and the reason that Codex gave, if it was compacting.
    is_remote: bool
    tool_bytes: set  # Sizes of the tool schemas inside its input.
    instructions_bytes: int  # Size of the first developer message.
    reply: dict
    events: list


def unrolled(replies):
    """The replies in order, then the default reply for ever."""
    for reply in replies:
        yield from itertools.repeat(reply, reply.get("repeat", 1))
    yield from itertools.repeat({})


class Script:
    def __init__(self, scenario):
        self.scenario = scenario
        self.rules = scenario.server
        self.replies = {"compaction": unrolled(self.rules["compactions"])}
        self.step = None
        self.output_sizes = {}
        self.call_numbers = itertools.count(1)
        self.exchanges = []

    def begin_step(self, index):
        self.step = index
        self.replies["turn"] = unrolled(self.scenario.steps[index].get("responses", []))

    def tool_output(self, call_id):
        return items.filler(self.output_sizes[call_id], "output:")

    def tokens(self, size):
        return int(-(-size // self.rules["bytes_per_token"]))

    def item_tokens(self, history):
        images = sum(map(items.image_count, history))
        return (
            sum(self.tokens(items.size(x)) for x in history) + images * self.rules["image_tokens"]
        )

    def input_tokens(self, request):
        billed = request["input"]
        if not self.rules["reasoning_included"]:
            last_user = max((i for i, x in enumerate(billed) if x.get("role") == "user"), default=0)
            billed = [x for i, x in enumerate(billed) if i >= last_user or x["type"] != "reasoning"]
        # Codex never measures what travels outside the input, so the declared size stands in.
        schemas = self.scenario.context["tool_bytes"] if request.get("tools") else 0
        outside = self.tokens(schemas) + self.tokens(len(request.get("instructions", "").encode()))
        return self.item_tokens(billed) + outside + self.rules["overhead_tokens"]

    def answer(self, request, metadata):
        if len(self.exchanges) == MOST_REQUESTS:
            raise Unrecordable(f"more than {MOST_REQUESTS} requests")
        history, counted = request["input"], self.input_tokens(request)
        kind = "compaction" if metadata.get("request_kind") == "compaction" else "turn"
        fits = counted <= self.scenario.real_window(request["model"])
        reply = next(self.replies[kind]) if fits else {"error": "context_length_exceeded"}
        exchange = Exchange(
            entry={
                "step": self.step,
                "kind": kind,
                "model": request["model"],
                "accepted": not (reply.get("error") or reply.get("abort")),
                "items": len(history),
                "bytes": sum(map(items.size, history)),
                "input_tokens": counted,
            },
            trigger=metadata.get("compaction") or {},
            is_remote=history[-1]["type"] == "compaction_trigger",
            tool_bytes={items.size(x) for x in history if x["type"] == "additional_tools"},
            instructions_bytes=next((items.size(x) for x in history if x["type"] == "message"), 0),
            reply=reply,
            events=[],
        )
        exchange.events = self.events(exchange, {"id": f"resp_{len(self.exchanges)}"})
        self.exchanges.append(exchange)
        return exchange

    def events(self, exchange, response):
        reply, entry = exchange.reply, exchange.entry
        opening = {"type": "response.created", "response": response}
        if reply.get("abort"):
            return []
        if code := reply.get("error"):
            failure = response | {"error": {"code": code, "message": code}}
            return [opening, {"type": "response.failed", "response": failure}]
        output = self.work(reply) if entry["kind"] == "turn" else self.summary(exchange)
        if (usage := reply.get("usage", True)) is not False:
            pinned = {} if usage is True else usage
            response = response | {"usage": self.usage(entry["input_tokens"], output, pinned)}
            entry["input_tokens"] = response["usage"]["input_tokens"]
        done = [{"type": "response.output_item.done", "item": item} for item in output]
        return [opening, *done, {"type": "response.completed", "response": response}]

    def usage(self, counted, output, pinned):
        produced = pinned.get("output_tokens", self.item_tokens(output))
        implied = pinned["total_tokens"] - produced if "total_tokens" in pinned else counted
        read = pinned.get("input_tokens", implied)
        total = pinned.get("total_tokens", read + produced)
        reasoning = self.item_tokens([item for item in output if item["type"] == "reasoning"])
        return {
            "input_tokens": read,
            "output_tokens": total - read,
            "total_tokens": total,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": reasoning},
        }

    def summary(self, exchange):
        size = exchange.reply.get("summary_bytes", self.rules["summary_bytes"])
        opaque = {"type": "compaction", "encrypted_content": "A" * size}
        text = items.assistant_message(items.filler(size, "summary:"))
        return exchange.reply.get("items", 1) * [opaque if exchange.is_remote else text]

    def work(self, reply):
        """The items of an ordinary response: reasoning, then text, then calls."""
        tools = [t if isinstance(t, dict) else {"output": t} for t in reply.get("tools", [])]
        output = [self.call(items.TOOL_NAME, t.get("call", 100), t["output"]) for t in tools]
        if reply.get("new_context"):
            output.append(self.call("new_context", len("new_context{}"), None))
        if text := reply.get("text", 0 if output else 400):
            output.insert(0, items.assistant_message(items.filler(text, "answer:")))
        if size := reply.get("reasoning"):
            output.insert(0, {"type": "reasoning", "encrypted_content": "A" * size, "summary": []})
        return output

    def call(self, name, size, output_size):
        spaces = size - len(name + "{}")
        if spaces < 0:
            raise Unrecordable(f"a call needs at least {size - spaces} bytes")
        digits = self.rules["call_id_bytes"] - len("call_")
        call_id = "call_" + str(next(self.call_numbers)).rjust(digits, "0")
        self.output_sizes[call_id] = output_size
        arguments = "{" + spaces * " " + "}"
        return {"type": "function_call", "name": name, "arguments": arguments, "call_id": call_id}
