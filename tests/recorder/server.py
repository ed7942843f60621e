"""The Responses endpoint on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from .errors import Unrecordable
from .home import PORT


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        metadata = json.loads(self.headers.get("x-codex-turn-metadata", "{}"))
        try:
            events = self.server.respond(request, metadata)
        except Unrecordable as problem:
            self.server.problems.append(problem)
            self.send_error(400)  # Codex does not retry this, so the turn ends.
            return
        if events:
            self.stream(events)
        else:
            self.rfile.read()  # Stay silent until the interrupted Codex hangs up.

    def stream(self, events):
        body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        if self.server.reasoning_included:
            self.send_header("x-reasoning-included", "true")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Requests are recorded, not logged."""


@contextlib.contextmanager
def serving(respond, reasoning_included, problems):
    """Answer with `respond(request, metadata)`, and add what it cannot record to `problems`."""
    with HTTPServer(("127.0.0.1", PORT), Handler) as server:
        server.respond, server.problems = respond, problems
        server.reasoning_included = reasoning_included
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.shutdown()
