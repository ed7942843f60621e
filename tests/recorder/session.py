"""Playing a scenario's steps on the real Codex, as a user would."""

import json
import re
from dataclasses import dataclass

from . import items
from .client import TRACE_LOG, Client
from .errors import Unrecordable
from .home import STOP_VERDICT, full_config, furnish
from .isolation import throwaway_home
from .script import Script
from .server import serving

WAITING_FOR_TOOLS = re.compile(rb"drain_in_flight: \S+ new")


@dataclass
class Evidence:
    """Everything that a played scenario left behind."""

    home: str
    exchanges: list
    turns: list
    compaction_steps: list  # The step of each compaction that Codex announced.
    rollout: list
    trace_log: str


class Session:
    def __init__(self, scenario, binary, home):
        self.scenario, self.binary, self.home = scenario, binary, home
        self.script = Script(scenario)
        self.codex = self.thread = None
        self.hook_wrapper = ""
        self.input_during = {}  # By call id: what the user sends while that tool runs.
        self.problems = []  # Met on other threads, and raised after the step.
        self.turns, self.compaction_steps = [], []

    def restart(self):
        self.quit()
        self.codex = Client(self.binary, self.home, self.run_tool)
        self.codex.greet()

    def quit(self):
        if self.codex:
            self.codex.close()

    def open(self, catalog, tool_padding):
        config = full_config(self.scenario, self.home)
        furnish(self.home, config, catalog)
        self.restart()
        if config["hooks"]:
            config["hooks"]["state"] = self.trusted_hooks()
            furnish(self.home, config, catalog)
            self.restart()
        tool = {
            "type": "function",
            "name": items.TOOL_NAME,
            "description": items.filler(1 + tool_padding),
            "inputSchema": {"type": "object", "properties": {}},
        }
        started = self.codex.call("thread/start", cwd=str(self.home / "work"), dynamicTools=[tool])
        self.thread = started["thread"]["id"]

    def trusted_hooks(self):
        """Codex runs a hook only once the user has approved its hash."""
        (listing,) = self.codex.call("hooks/list", cwds=[str(self.home / "work")])["data"]
        stop_hook = f"stop:{len(listing['hooks']) - 1}:{self.home}/config.toml"
        self.hook_wrapper = f'<hook_prompt hook_run_id="{stop_hook}"></hook_prompt>'
        return {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listing["hooks"]}

    def take_step(self, index):
        self.script.begin_step(index)
        self.codex.compactions = 0
        if status := self.act(self.scenario.steps[index], f"user-{index}:"):
            self.turns.append({"step": index, "status": status})
        if self.problems:
            raise self.problems[0]
        self.compaction_steps += self.codex.compactions * [index]

    def act(self, step, label):
        """Do what a step says. Returns the status if it was a turn."""
        match step:
            case {"user": size}:
                message = items.user_input(size, label, step.get("images", 0))
                turn = {"threadId": self.thread, "input": message, "model": step.get("model")}
                return self.codex.run_turn("turn/start", **turn)
            case {"compact": True}:
                return self.codex.run_turn("thread/compact/start", threadId=self.thread)
            case {"resume": True}:
                self.restart()
                self.codex.call("thread/resume", threadId=self.thread, excludeTurns=True)
            case {"developer": size}:
                self.inject(items.developer_message(size))
            case {"agent": size}:
                self.inject(items.agent_message(size, step.get("type", "task")))
            case _:
                raise Unrecordable(f"the recorder has no way to play the step {step}")
        return None

    def inject(self, item):
        self.codex.call("thread/inject_items", threadId=self.thread, items=[item])

    def respond(self, request, metadata):
        """Answer a request, after doing what the user does while it is in flight."""
        exchange = self.script.answer(request, metadata)
        reply, turn = exchange.reply, metadata.get("turn_id")
        if reply.get("input"):
            self.send_input(exchange, turn)
        if reply.get("abort"):
            self.codex.call("turn/interrupt", threadId=self.thread, turnId=turn)
        if self.scenario.has_hook_prompts and exchange.entry["kind"] == "turn":
            (self.home / STOP_VERDICT).write_text(json.dumps(self.stop_verdict(reply)))
        return exchange.events

    def send_input(self, exchange, turn):
        """Time a user's message so that the response is whole and the message is left waiting.

        By default Codex cancels a request the moment that input arrives, so the message has to come
        while a tool runs. A response without calls leaves no such time.
        """
        reply = exchange.reply
        if reply.get("tools") and exchange.entry["accepted"]:
            made = [event["item"] for event in exchange.events if "item" in event]
            call = next(item["call_id"] for item in made if "call_id" in item)
            self.input_during[call] = reply["input"], turn, self.codex.trace_log.stat().st_size
        elif self.scenario.features.get("instant_interrupt") is False:
            self.steer(reply["input"], turn)
        else:
            raise Unrecordable("input without tool calls needs features.instant_interrupt = false")

    def steer(self, size, turn):
        message = items.user_input(size, "input:")
        self.codex.call("turn/steer", threadId=self.thread, expectedTurnId=turn, input=message)

    def run_tool(self, call):
        if call in self.input_during:
            size, turn, log_size = self.input_during.pop(call)
            try:
                self.codex.await_trace(WAITING_FOR_TOOLS, log_size)
                self.steer(size, turn)
            except Unrecordable as problem:
                self.problems.append(problem)
        return self.script.tool_output(call)

    def stop_verdict(self, reply):
        if "hook_prompt" not in reply:
            return {}
        room = reply["hook_prompt"] - len(self.hook_wrapper)
        if room <= 0:
            raise Unrecordable(f"a hook prompt needs more than {len(self.hook_wrapper)} bytes")
        return {"decision": "block", "reason": items.filler(room, "hook:")}

    def evidence(self):
        logs = list(self.home.glob("sessions/**/*.jsonl"))
        if len(logs) != 1:
            raise Unrecordable(f"Codex wrote {len(logs)} logs instead of one")
        return Evidence(
            home=str(self.home),
            exchanges=self.script.exchanges,
            turns=self.turns,
            compaction_steps=self.compaction_steps,
            rollout=[json.loads(line) for line in logs[0].read_bytes().splitlines()],
            trace_log=(self.home / TRACE_LOG).read_text(),
        )


def play(scenario, binary, catalog, tool_padding=0):
    with throwaway_home() as home:
        session = Session(scenario, binary, home)
        with serving(session.respond, scenario.server["reasoning_included"], session.problems):
            try:
                session.open(catalog, tool_padding)
                for index in range(len(scenario.steps)):
                    session.take_step(index)
            finally:
                session.quit()
        return session.evidence()
