"""The built gateway, a person, a proxy that can strike at any step, and apps in processes of their own."""

import contextlib
import importlib
import json
import multiprocessing
import os
import queue
import re
import subprocess
import threading
import time
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import run

PATIENCE = 60
RULES = """
[[rules]]
name = "small"
tool = "refund"
when = "input.amount <= 5"
action = "allow"

[[rules]]
name = "stolen"
tool = "refund"
when = '"order" in input && input.order == "stolen"'
action = "deny"
reason = "Not ours."
"""

# An app is forked from a process that has imported its framework, which saves seconds each time.
processes = multiprocessing.get_context("forkserver")


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def serve(handle):
    """Serve on loopback. `handle` returns a status and a body, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = handle(self.command, self.path, dict(self.headers), body)
            with contextlib.suppress(OSError):
                if answer:
                    self.send_response_only(answer[0])
                    self.send_header("Content-Length", str(len(answer[1])))
                    self.end_headers()
                    self.wfile.write(answer[1])

        do_GET = do_POST

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return server


class Server:
    """A gateway with its own home, and its owner."""

    def __init__(self, home):
        home.mkdir(mode=0o700)
        (home / "gateway.toml").write_text(RULES)
        self.env = {"HOME": str(home), "GATEWAY_HOME": str(home), "GATEWAY_LISTEN": "0"}
        self.log = home.parent / "serve.log"
        self.owner = ""

    def start(self):
        with self.log.open("w") as log:
            command = [os.environ["BUILT_GATEWAY"], "serve"]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)

        def listening():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"listening on http://([\d.:]+),", self.log.read_text())

        self.address = until(listening)[1]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def revive(self):
        if self.process.poll() is not None:
            self.start()

    def command(self, *args):
        command = [os.environ["BUILT_GATEWAY"], *args]
        return subprocess.check_output(command, env=self.env, text=True, timeout=PATIENCE).strip()

    def send(self, method, path, headers, body):
        with contextlib.closing(HTTPConnection(self.address, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, {**headers, "Host": self.address})
            response = connection.getresponse()
            return response.status, response.read()

    def api(self, token, path, body=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        status, answer = self.send("POST" if body else "GET", path, headers, body and json.dumps(body))
        assert status < 300, answer
        return json.loads(answer)


class World:
    """One test's agent. It reaches the gateway through a proxy, which calls `on_step` before and after each call."""

    def __init__(self, server, agent, data):
        self.server, self.agent, self.data = server, agent, data
        self.token = server.command("token", "create", "--agent", agent)
        self.on_step = lambda step: None
        self.calls = []
        self.apps = []
        self.webhooks = queue.Queue()
        self.listeners = [serve(self._forward)]
        url = f"http://127.0.0.1:{self.listeners[0].server_port}"
        self.env = {"GATEWAY_URL": url, "GATEWAY_TOKEN": self.token, "SHOP_DATA": str(data)}

    def close(self):
        for app in self.apps:
            app.kill()
        self.server.revive()
        if len(self.listeners) > 1:
            self.server.command("webhook", "remove", "--agent", self.agent)
        for listener in self.listeners:
            listener.shutdown()
            listener.server_close()

    def _forward(self, method, path, headers, body):
        step = path.partition("?")[0].rpartition("/")[2]
        if step == "outcome" and json.loads(body)["state"] == "running":
            step = "running"
        self.calls.append((step, body))
        try:
            self.on_step(f"before {step}")
            answer = self.server.send(method, path, headers, body)
            self.on_step(f"after {step}")
        except (OSError, HTTPException):
            return None
        return answer

    def set_webhook(self):
        def receive(method, path, headers, body):
            self.webhooks.put((body, headers))
            return 200, b""

        self.listeners.append(serve(receive))
        url = f"http://127.0.0.1:{self.listeners[-1].server_port}"
        self.env["GATEWAY_WEBHOOK_SECRET"] = self.server.command("webhook", "set", "--agent", self.agent, url)

    def webhook(self, kind):
        """Return the body and headers of the next message of this type."""
        while True:
            body, headers = self.webhooks.get(timeout=PATIENCE)
            if json.loads(body)["type"] == kind:
                return body, headers

    def requests(self, state=""):
        """Return the agent's requests, newest first."""
        return self.server.api(self.token, f"/v1/requests?state={state}")["items"]

    def pending(self):
        return until(lambda: self.requests("pending"))[0]

    def decide(self, action, request=None, **more):
        path = f"/v1/requests/{(request or self.pending())['id']}/decision"
        return self.server.api(self.server.owner, path, {"action": action, **more})

    def run_state(self):
        return self.requests()[0].get("run", {}).get("state")

    def refunds(self):
        log = self.data / "refunds.log"
        return log.read_text().splitlines() if log.exists() else []

    def launch(self, example, function="start", args=("run-1", "Refund it."), retry_for=None):
        self.apps.append(App(self.env, example, function, args, retry_for))
        return self.apps[-1]


class App:
    """One call of an example's function, in a new process."""

    def __init__(self, *args):
        self.replies, sender = processes.Pipe(duplex=False)
        self.process = processes.Process(target=_run_app, args=(sender, *args))
        self.process.start()
        sender.close()

    def kill(self):
        self.process.kill()

    def reply(self):
        """Return what the function returned, "error: ..." if it raised, or "killed"."""
        assert self.replies.poll(PATIENCE), "the app hangs"
        try:
            return self.replies.recv()
        except EOFError:
            return "killed"


def _run_app(sender, env, example, function, args, retry_for):
    os.environ.update(env)
    if retry_for is not None:
        importlib.import_module("gateway_consent").Gateway.__init__.__kwdefaults__["retry_for"] = retry_for
    try:
        sender.send(run.call(getattr(importlib.import_module(example), function), *args) or "")
    except Exception as error:
        sender.send(f"error: {error}")
