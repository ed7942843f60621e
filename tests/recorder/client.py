"""A client of `codex app-server`, which speaks JSON-RPC, one message a line."""

import contextlib
import itertools
import json
import queue
import subprocess
import threading
import time

from .errors import Unrecordable
from .isolation import start_codex

PATIENCE_SECONDS = 120
TRACE_LOG = "trace.log"


class Client:
    """One Codex process. Any thread may call it: the server does, to interrupt or steer a turn."""

    def __init__(self, binary, home, tool_output):
        self.tool_output = tool_output
        self.trace_log = home / TRACE_LOG
        with self.trace_log.open("ab") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = start_codex(binary, home, "app-server", stderr=log, **pipes)
        self.ids = itertools.count(1)
        self.replies = {}
        self.endings = queue.SimpleQueue()
        self.compactions = 0
        self.writing = threading.Lock()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def greet(self):
        identity = {"name": "recorder", "version": "1"}
        self.call("initialize", clientInfo=identity, capabilities={"experimentalApi": True})
        self._write({"method": "initialized"})

    def call(self, method, **params):
        number = next(self.ids)
        self.replies[number] = queue.SimpleQueue()
        self._write({"id": number, "method": method, "params": params})
        reply = self._await(self.replies[number])
        if "error" in reply:
            raise Unrecordable(f"Codex refused {method}: {reply['error']['message']}")
        return reply["result"]

    def run_turn(self, method, **params):
        """Start a turn and return its status once it has ended."""
        self.call(method, **params)
        return self._await(self.endings)

    def await_trace(self, pattern, start):
        """Wait until the trace log shows `pattern` after its first `start` bytes."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not pattern.search(self.trace_log.read_bytes(), start):
            if time.monotonic() > deadline:
                raise Unrecordable(f"the trace log never showed {pattern.pattern}")
            time.sleep(0.005)

    def close(self):
        """End of input makes Codex finish its log and quit."""
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        self.reader.join(PATIENCE_SECONDS)
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def _await(self, mailbox):
        with contextlib.suppress(queue.Empty):
            if (answer := mailbox.get(timeout=PATIENCE_SECONDS)) is not None:
                return answer
        last_words = " ".join(self.trace_log.read_text().split())[-300:]
        raise Unrecordable(f"Codex stopped answering: {last_words}")

    def _write(self, message):
        with self.writing, contextlib.suppress(BrokenPipeError):  # The reader notices an exit.
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def _read(self):
        try:
            for line in self.process.stdout:
                self._handle(json.loads(line))
        finally:
            for mailbox in [self.endings, *self.replies.values()]:
                mailbox.put(None)

    def _run_tool(self, number, call):
        content = [{"type": "inputText", "text": self.tool_output(call)}]
        self._write({"id": number, "result": {"contentItems": content, "success": True}})

    def _handle(self, message):
        match message:
            case {"method": "item/tool/call", "id": number, "params": {"callId": call}}:
                # On a thread of its own, because the user may talk to Codex while a tool runs.
                threading.Thread(target=self._run_tool, args=(number, call), daemon=True).start()
            case {"method": "item/completed", "params": {"item": {"type": "contextCompaction"}}}:
                self.compactions += 1
            case {"method": "turn/completed", "params": {"turn": {"status": status}}}:
                self.endings.put(status)
            case {"id": number} if "method" not in message:
                self.replies[number].put(message)
