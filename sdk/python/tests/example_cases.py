"""What every example must do. A test class inherits these, and names its example."""

import difflib
import os
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest
import run
from rig import PATIENCE, until

EXAMPLES = Path(run.__file__).parent
REFUNDED = "Refunded 120 for A-17."
STEPS = [f"{when} {step}" for step in ("requests", "claim", "outcome") for when in ("before", "after")]
# An app that dies at one of these has won the claim, and has not said how the call ended.
IN_DOUBT = ["after claim", "before outcome"]


def strike_at(world, step, victim):
    """Kill the newest app or the gateway, once, when a call reaches the step. That call gets no answer."""
    struck = threading.Event()

    def on_step(reached):
        if reached == "before watch" and step != reached:
            approve_if_pending(world)
        if reached != step or struck.is_set():
            return
        struck.set()
        if victim == "app":
            until(lambda: world.apps)[-1].kill()
        else:
            world.server.kill()
            world.server.start()
        world.on_step = lambda reached: reached == "before watch" and approve_if_pending(world)
        raise ConnectionError

    world.on_step = on_step
    return struck


def approve_if_pending(world):
    for request in world.requests("pending"):
        world.decide("approve", request)


def check_survival(world, step, victim, attempt):
    """Strike an attempt, and then make another, which must tell the truth and never pay twice."""
    struck = strike_at(world, step, victim)
    first = attempt().reply()
    assert struck.is_set()
    assert first == ("killed" if victim == "app" else REFUNDED)
    second = attempt().reply()
    if victim == "app" and step in IN_DOUBT:
        assert "outcome is unknown" in second
        assert world.refunds() == (["A-17 120"] if step == "before outcome" else [])
    else:
        ran = victim == "gateway" or step == "after outcome"
        assert ("already ran, and succeeded" if ran else REFUNDED) in second
        assert world.refunds() == ["A-17 120"]
        assert world.run_state() == "passed"
    assert len(world.requests()) == 1


def added_lines(example):
    path = EXAMPLES.joinpath(*example.split(".")).with_suffix(".py")
    before, after = path.with_name("unguarded.py").read_text(), path.read_text()
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line.startswith("+ ")]


class InPlace:
    example: str

    def test_a_denial_is_a_result_with_the_note(self, world):
        app = world.launch(self.example)
        assert world.pending()["tool"]["input"] == {"order": "A-17", "amount": 120}
        assert world.pending()["detail"] == "Pay a customer back."
        world.decide("deny", reason="Offer a voucher.")
        assert app.reply().startswith("This call was denied")
        assert "Note from owner: Offer a voucher." in world.launch(self.example).reply()
        assert world.refunds() == []

    def test_two_attempts_at_once_share_a_card_and_run_once(self, world):
        apps = [world.launch(self.example) for _ in range(2)]
        until(lambda: sum(step == "watch" for step, _ in world.calls) >= 2)
        world.decide("approve")
        assert [app.reply() for app in apps].count(REFUNDED) == 1
        assert world.refunds() == ["A-17 120"]
        assert len(world.requests()) == 1

    def test_with_the_gateway_down_nothing_runs(self, world):
        world.server.kill()
        assert "cannot reach the gateway at 127.0.0.1:" in world.launch(self.example, retry_for=0).reply()
        assert world.refunds() == []

    @pytest.mark.parametrize("victim", ["app", "gateway"])
    @pytest.mark.parametrize("step", [*STEPS, "before watch", "after watch"])
    def test_a_kill(self, world, step, victim):
        check_survival(world, step, victim, lambda: world.launch(self.example))


class Framework(InPlace):
    def test_at_most_5_lines_are_added(self):
        assert 0 < len(added_lines(self.example)) <= 5

    def test_without_them_nobody_is_asked(self, world):
        assert world.launch(self.example.replace("guarded", "unguarded")).reply() == REFUNDED
        assert world.requests() == []

    def test_the_model_is_told_of_an_edit(self, world):
        app = world.launch(self.example)
        assert world.pending()["schema"]["properties"]["amount"]["type"] == "integer"
        world.decide("edit", changes={"amount": 80})
        world.decide("approve", reason="Less postage.")
        assert app.reply() == (
            'A person edited this call, and these arguments replaced yours: {"amount": 80}\n'
            "Note from owner: Less postage.\n\nRefunded 80 for A-17."
        )
        assert world.refunds() == ["A-17 80"]
        assert "output" not in world.requests()[0]["run"]

    def test_another_run_asks_anew(self, world):
        for run_id in ("run-1", "run-2"):
            app = world.launch(self.example, args=(run_id, "Refund it."))
            world.decide("approve")
            assert app.reply() == REFUNDED


class Serverless:
    example: str

    def pause(self, world):
        """Start a run, and return a function that resumes the state as it is saved now, in a new process."""
        world.set_webhook()
        assert world.launch(self.example).reply() == ""
        saved = {path: path.read_bytes() for path in world.data.glob("*.state")}

        def resume(message, **options):
            for path, state in saved.items():
                path.write_bytes(state)
            return world.launch(self.example, "webhook", message, **options)

        return resume

    def test_at_most_15_lines_are_added(self):
        assert 0 < len(added_lines(self.example)) <= 15

    def test_an_edit_runs_once_however_often_it_is_resumed(self, world):
        resume = self.pause(world)
        world.decide("edit", changes={"amount": 80})
        assert resume(world.webhook("request.edited")).reply() == ""
        world.decide("approve")
        message = world.webhook("request.approved")
        assert resume(message).reply().endswith('{"amount": 80}\n\nRefunded 80 for A-17.')
        repeat = world.launch(self.example, "webhook", message).reply()  # from the newer state, which has ended
        assert repeat == "" if "openai" in self.example else "Refunded 80" in repeat
        again = resume(message).reply()
        assert "already ran, and succeeded" in again
        assert '{"amount": 80}' in again
        assert world.refunds() == ["A-17 80"]

    def test_a_denial_resumes_with_the_note(self, world):
        resume = self.pause(world)
        world.decide("deny", reason="Offer a voucher.")
        assert "Offer a voucher." in resume(world.webhook("request.denied")).reply()
        assert world.refunds() == []

    def test_with_the_gateway_down_nothing_runs_until_it_is_back(self, world):
        resume = self.pause(world)
        world.decide("approve")
        message = world.webhook("request.approved")
        world.server.kill()
        assert "cannot reach the gateway" in resume(message, retry_for=0).reply()
        assert world.refunds() == []
        world.server.start()
        assert world.launch(self.example, "webhook", message).reply() == REFUNDED

    @pytest.mark.parametrize("victim", ["app", "gateway"])
    @pytest.mark.parametrize("step", STEPS)
    def test_a_kill(self, world, step, victim):
        resume = self.pause(world)
        world.decide("approve")
        message = world.webhook("request.approved")
        world.apps.clear()
        check_survival(world, step, victim, lambda: resume(message))

    def test_it_runs_as_a_program(self, world):
        world.set_webhook()
        command = [sys.executable, EXAMPLES / "run.py", self.example]
        env = {**os.environ, **world.env, "PORT": "0"}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as program:
            timer = threading.Timer(PATIENCE, program.kill)
            timer.start()
            try:
                assert program.stdout.readline() == "Paused.\n"
                url = program.stdout.readline().split()[-1]
                world.decide("approve")
                body, headers = world.webhook("request.approved")
                signed = {name: value for name, value in headers.items() if name.startswith("Webhook")}
                assert httpx.post(url, content=body + b" ", headers=signed, timeout=PATIENCE).status_code == 401
                assert httpx.post(url, content=body, headers=signed, timeout=PATIENCE).status_code == 204
                assert program.stdout.readline() == REFUNDED + "\n"
            finally:
                timer.cancel()
                program.kill()
