"""Runs an example: `python run.py langchain_agent.guarded`.

A serverless example then gets its webhooks at http://127.0.0.1:8000, or on the port PORT.
"""

import asyncio
import importlib
import inspect
import os
import sys
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

from gateway_consent import InvalidWebhook


def call(function, *args):
    return asyncio.run(function(*args)) if inspect.iscoroutinefunction(function) else function(*args)


def main(name: str) -> None:
    example = importlib.import_module(name)

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            # After any other error there is no answer, so the gateway sends the message again.
            try:
                reply = call(example.webhook, self.rfile.read(int(self.headers["Content-Length"])), self.headers)
            except InvalidWebhook as error:
                self.send_error(401, str(error))
                return
            if reply:
                print(reply, flush=True)
            self.send_response(204)
            self.end_headers()

    print(call(example.start, uuid.uuid4().hex, "Refund 120 for order A-17.") or "Paused.", flush=True)
    if hasattr(example, "webhook"):
        server = HTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8000"))), Webhook)
        print(f"Waiting for webhooks at http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(sys.argv[1])
