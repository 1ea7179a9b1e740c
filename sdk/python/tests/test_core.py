import asyncio
import dataclasses
import json
import pickle
import threading
import time
from decimal import Decimal
from pathlib import Path

import example_cases
import gateway_consent
import pytest
import rig
from gateway_consent import (
    AsyncGateway,
    Gateway,
    GatewayError,
    InvalidWebhook,
    NoResult,
    Unreachable,
    run_to_resume,
    stop_requested,
    verify_webhook,
)
from rig import PATIENCE, until

rig.processes.set_forkserver_preload(["rig", "httpcore", "anyio._backends._asyncio"])


class TestPlainFunction(example_cases.InPlace):
    example = "plain_function"


def refund(order, amount=120):
    return order, amount


def test_it_is_the_installed_wheel_with_its_types():
    package = Path(gateway_consent.__file__).parent
    assert list(package.parent.glob("gateway_consent-*.dist-info/WHEEL"))
    assert (package / "py.typed").exists()


@pytest.mark.parametrize(("url", "token"), [("", "t"), ("gateway:1", "t"), ("http://x", ""), ("http://x", "a\nb")])
def test_bad_settings_are_named(url, token):
    with pytest.raises(ValueError, match="GATEWAY_TOKEN" if url == "http://x" else "GATEWAY_URL"):
        Gateway(url, token)


def test_the_default_address_is_the_gateways_own(monkeypatch):
    monkeypatch.delenv("GATEWAY_URL", raising=False)
    assert Gateway(token="t")._connection.url == "http://127.0.0.1:8787"


def test_a_refusal_has_its_code(world):
    with pytest.raises(GatewayError) as raised:
        Gateway(token="wrong").ask("Deploy?")
    assert raised.value.code == "unauthorized"
    assert len(world.calls) == 1


@pytest.mark.parametrize("page", [b"<html>Sign in</html>", b'{"state": "approved"}'])
def test_another_servers_200_is_no_consent(page):
    other = rig.serve(lambda *_: (200, page))
    with pytest.raises(Unreachable, match="not as a gateway does"):
        Gateway(f"http://127.0.0.1:{other.server_port}", "token", retry_for=0).guard(refund)("A")
    other.shutdown()


def test_ask_is_true_only_with_consent(world, later):
    asked = later(Gateway().ask, "Deploy?")
    world.decide("deny", reason="Not today.")
    assert not asked.result(PATIENCE)
    assert asked.result().notes == ["owner: Not today."]

    asked = later(Gateway().ask, "Scale?", fields={"replicas": "3"})
    world.decide("edit", changes={"replicas": "2"})
    request = world.decide("approve")
    assert asked.result(PATIENCE)
    assert asked.result().changes == {"replicas": "2"}
    Gateway().cancel(request["id"])
    assert not Gateway().wait(request["id"])


def test_questions(world, later):
    asked = later(Gateway().questions, "Set-up", [{"id": "db", "text": "Which?", "choices": ["SQLite", "PostgreSQL"]}])
    path = f"/v1/requests/{world.pending()['id']}/answers"
    world.server.api(world.server.owner, path, {"answers": {"db": "SQLite"}})
    assert asked.result(PATIENCE).answers == {"db": "SQLite"}
    assert not asked.result().approved


def test_a_lost_answer_makes_nothing_twice(world):
    struck = example_cases.strike_at(world, "after requests", "gateway")
    Gateway().create("Deploy?")
    assert struck.is_set()
    assert len(world.requests()) == 1
    assert Gateway().notify("Done.", key="ü 1")["id"] == Gateway().notify("Done.", key="ü 1")["id"]


def test_a_task_is_steered(world, later):
    gateway = Gateway()
    task = gateway.start_task("Migrate")["id"]
    assert gateway.update_task(task, "Half way")["latest"] == "Half way"
    mailbox = later(gateway.messages, task, wait=PATIENCE)
    world.server.api(world.server.owner, f"/v1/tasks/{task}/messages", {"text": "Skip the logs."})
    [message] = mailbox.result(PATIENCE)["items"]
    assert (message["from"], message["text"]) == ("owner", "Skip the logs.")
    with pytest.raises(GatewayError) as raised:
        gateway.finish_task(task)
    assert raised.value.code == "unread_messages"
    gateway.acknowledge(task, message["id"])
    assert gateway.finish_task(task, summary="Done.")["state"] == "finished"


def test_waits_of_threads_and_coroutines_share_one_call(world, later):
    ids = [Gateway().create(f"Job {i}?")["id"] for i in range(30)]

    async def wait_for_many():
        return await asyncio.gather(*(AsyncGateway().wait(request_id) for request_id in ids[2:]))

    waits = [later(Gateway().wait, ids[0]), later(Gateway().wait, ids[1]), later(asyncio.run, wait_for_many())]

    def watched():
        watches = [json.loads(body) for step, body in world.calls if step == "watch"]
        return [set(watch["after"]) for watch in watches if watch["wait"]]

    until(lambda: set(ids) in watched())
    world.decide("deny", {"id": ids[0]})
    assert not waits[0].result(PATIENCE)
    until(lambda: set(ids[1:]) in watched())
    for request_id in ids[1:]:
        world.decide("approve", {"id": request_id})
    assert waits[1].result(PATIENCE)
    assert [result.request["id"] for result in waits[2].result(PATIENCE) if result] == ids[2:]


def test_a_wait_outlasts_the_time_for_retries(world, later):
    asked = later(Gateway(retry_for=0).ask, "Deploy?")
    until(lambda: any(step == "watch" for step, _ in world.calls))
    world.server.kill()
    until(lambda: len(world.calls) > 3)
    world.server.start()
    world.decide("approve")
    assert asked.result(PATIENCE)


def test_a_wait_outlasts_a_restart_just_after_an_edit(world, later):
    asked = later(Gateway(retry_for=0).ask, "Scale?", fields={"replicas": "3"})
    world.pending()
    lost = []

    def lose_a_reading(step):
        if step.startswith("before req_") and not lost:
            lost.append(step)
            raise ConnectionError

    world.on_step = lose_a_reading
    world.decide("edit", changes={"replicas": "2"})
    world.decide("approve")
    assert asked.result(PATIENCE).changes == {"replicas": "2"}
    assert lost


def test_a_forked_child_has_its_own_loop(world):
    gateway = Gateway()
    gateway.notify("From the parent.")
    child = rig.multiprocessing.get_context("fork").Process(target=gateway.create, args=("From the child?",))
    with pytest.warns(DeprecationWarning, match="fork"):
        child.start()
    try:
        assert world.pending()["title"] == "From the child?"
    finally:
        child.kill()


def test_arguments_reach_the_function_as_they_came(world, later):
    @dataclasses.dataclass
    class Address:
        city: str

    @Gateway().guard(hide=["database"])
    def pay(account, /, ledger, password, price, address, database, *rest, note="none"):
        return account, ledger, password, price, address, database, rest, note

    sent = (2**63 + 1, {"ids": [-(2**53) - 1, 7]}, "hunter2-hunter2", Decimal("0.10"), Address("Oslo"), object())
    paid = later(pay, *sent, 1, 2)
    request = world.pending()
    shown = request["tool"]["input"]
    assert "hunter2-hunter2" not in shown.pop("password")
    assert shown == {
        "account": "9223372036854775809",
        "ledger": {"ids": ["-9007199254740993", 7]},
        "price": "0.10",
        "address": {"city": "Oslo"},
        "rest": [1, 2],
        "note": "none",
    }
    assert request["editable"] == ["note"]
    world.decide("edit", changes={"note": "first"})
    world.decide("edit", changes={"note": "second ✓"})
    world.decide("approve")
    assert paid.result(PATIENCE) == (*sent, (1, 2), "second ✓")


def test_what_cannot_be_guarded_is_refused(world):
    with pytest.raises(TypeError, match=r"'order'.*hide"):
        Gateway().guard(refund)(object())
    with pytest.raises(TypeError, match="generator"):
        Gateway().guard(lambda: (yield))
    with pytest.raises(TypeError, match="no parameter 'pasword'"):
        Gateway().guard(refund, hide=["pasword"])
    with pytest.raises(TypeError, match="needs a key"):
        Gateway().guard(refund, pause=True)
    with pytest.raises(ValueError, match="empty"):
        Gateway().guard(refund, key=lambda order: None)("A")
    with pytest.raises(TypeError, match=r"no option 'quorum'.*request="):
        Gateway().guard(refund, quorum=2)
    assert world.calls == []


def test_only_a_methods_receiver_is_left_off_the_card(world):
    class Airline:
        @Gateway().guard(name="refund")
        def refund(self, amount, cls):
            return cls

    assert Airline().refund(1, "first") == "first"
    assert world.requests()[0]["tool"]["input"] == {"amount": 1, "cls": "first"}


def test_an_edit_cannot_add_a_keyword_that_replaces_another_argument(world, later):
    @Gateway().guard(hide=["account"])
    def pay(amount, *, account, **more):
        return account, more

    paid = later(pay, 120, account="ours", memo="May")
    assert world.pending()["tool"]["input"] == {"amount": 120, "more": {"memo": "May"}}
    assert world.pending()["editable"] == ["amount"]
    world.decide("approve")
    assert paid.result(PATIENCE) == ("ours", {"memo": "May"})


def test_the_request_option_runs_in_the_callers_thread(world):
    def in_a_task(arguments):
        assert threading.current_thread() is threading.main_thread()  # or the next line would never return
        return {"task_id": Gateway().start_task("Refund")["id"]}

    assert Gateway().guard(refund, request=in_a_task)("A", 5) == ("A", 5)


def test_what_the_request_option_makes_editable_is_all_that_is(world):
    with pytest.raises(NoResult):
        Gateway().guard(refund, key=str, pause=True, request={"editable": ["amount"]})("A")
    assert world.pending()["editable"] == ["amount"]


@pytest.mark.parametrize("when", ["after requests", "after claim"])
@pytest.mark.parametrize("added", ["B", object()])
def test_an_argument_mutated_before_the_start_does_not_run(world, when, added):
    orders = ["A"]
    world.on_step = lambda step: step == when and orders.append(added)
    with pytest.raises(NoResult, match="did not run: its arguments changed"):
        Gateway().guard(refund)(orders, 5)
    assert world.run_state() == "blocked"


def test_rules_answer_at_once_and_without_a_key_each_call_is_new(world):
    guarded = Gateway().guard(refund)
    assert [guarded("A", 5), guarded("A", 5)] == [("A", 5), ("A", 5)]
    assert [step for step, _ in world.calls[:2]] == ["requests", "claim"]
    with pytest.raises(NoResult, match="Not ours") as raised:
        guarded("stolen", 9)
    assert pickle.loads(pickle.dumps(raised.value)).status == "refused"


def test_a_key_names_one_call(world):
    guarded = Gateway().guard(refund, key=lambda order, amount: order, send_result=True)
    guarded("A", 5)
    with pytest.raises(NoResult, match=r"Its result was: \('A', 5\)"):
        guarded("A", 5)
    with pytest.raises(GatewayError) as raised:
        guarded("A", 4)
    assert raised.value.code == "idempotency_conflict"


def test_a_failure_is_reported_without_its_text(world):
    def fail(amount):
        raise KeyError("private")

    guarded = Gateway().guard(fail, name="refund", key=lambda amount: 0)
    with pytest.raises(KeyError):
        guarded(1)
    assert world.requests()[0]["run"]["reason"] == "It raised KeyError."
    assert not any(b"private" in body for _, body in world.calls)
    with pytest.raises(NoResult, match="already ran, and failed"):
        guarded(1)


def test_pause_and_an_approval_that_was_withdrawn(world):
    guarded = Gateway().guard(refund, key=lambda order: order, pause=True)
    with pytest.raises(NoResult) as raised:
        guarded("A")
    assert raised.value.status == "pending"
    request = world.decide("approve")
    world.on_step = lambda step: step == "before claim" and Gateway().cancel(request["id"])
    with pytest.raises(NoResult, match="approval was withdrawn"):
        guarded("A")


def test_a_rule_that_came_after_the_approval_blocks_the_call(world):
    guarded = Gateway().guard(lambda: pytest.fail("it ran"), name="retired", key=lambda: "once", pause=True)
    with pytest.raises(NoResult):
        guarded()
    world.decide("approve")
    with (Path(world.server.env["GATEWAY_HOME"]) / "gateway.toml").open("a") as rules:
        rules.write('[[rules]]\nname = "retired"\ntool = "retired"\naction = "deny"\n')
    world.server.kill()
    world.server.start()
    with pytest.raises(NoResult, match=r"did not run.*retired"):
        guarded()


def test_an_expired_request_does_not_run(world):
    with pytest.raises(NoResult, match="expired"):
        Gateway().guard(refund, request=lambda arguments: {"expires_in": 1})("A")


def test_stop_before_the_start(world):
    def stop_and_lose_the_answer(step):
        if step == "after claim":
            world.on_step = lambda step: None
            world.decide("stop", world.requests()[0])
            raise ConnectionError

    world.on_step = stop_and_lose_the_answer
    with pytest.raises(NoResult, match="Stop before it started"):
        Gateway().guard(lambda amount: pytest.fail("it ran"), name="refund")(1)
    assert world.run_state() == "blocked"


def test_stop_cancels_a_coroutine(world, later):
    started = threading.Event()

    @AsyncGateway().guard(name="refund")
    async def slow(amount):
        started.set()
        await asyncio.sleep(PATIENCE)

    call = later(asyncio.run, slow(1))
    assert started.wait(PATIENCE)
    world.decide("stop", world.requests()[0])
    assert call.exception(PATIENCE).status == "stopped"
    assert world.run_state() == "ended"


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, asyncio.CancelledError])
def test_an_interrupted_call_is_not_said_to_have_failed(world, interruption):
    @Gateway().guard(name="refund", key=str)
    def pay(amount):
        raise interruption

    with pytest.raises(interruption):
        pay(1)
    with pytest.raises(NoResult, match="may or may not have succeeded"):
        pay(1)


def test_a_function_that_blocks_has_heartbeats_and_hears_of_stop(world):
    @Gateway().guard(name="refund")
    def slow(amount):
        until(lambda: any(step == "running" for step, _ in world.calls))
        assert not stop_requested()
        world.decide("stop", world.requests()[0])
        return until(stop_requested)

    assert slow(1)
    assert not stop_requested()


def test_a_result_survives_the_gateway_and_is_reported_when_it_is_back(world, caplog):
    @Gateway(retry_for=0).guard(name="refund")
    def pay(amount):
        world.server.kill()
        return "paid"

    assert pay(1) == "paid"
    assert "has not yet heard" in caplog.text
    world.server.start()
    until(lambda: world.run_state() == "passed")


def test_webhooks(world, monkeypatch):
    world.set_webhook()
    secret = world.env["GATEWAY_WEBHOOK_SECRET"]
    guarded = Gateway().guard(refund, key=lambda order, amount: order, pause=True)
    guarded("allowed", 1)
    body, headers = world.webhook("request.approved")
    assert run_to_resume(verify_webhook(body, headers, secret)) is None  # it never paused

    world.set_webhook()  # both secrets now sign
    with pytest.raises(NoResult):
        guarded("edited", 120)
    world.decide("edit", changes={"order": "stolen"})
    body, headers = world.webhook("request.denied")
    for valid in (secret, world.env["GATEWAY_WEBHOOK_SECRET"]):
        assert run_to_resume(Gateway.verify_webhook(body.decode(), headers, valid)) == "edited"

    for forged in ({}, {**headers, "Webhook-Id": "other"}, {**headers, "Webhook-Signature": "v1,é"}):
        with pytest.raises(InvalidWebhook):
            verify_webhook(body, forged, secret)
    with pytest.raises(InvalidWebhook, match="signature"):
        verify_webhook(body, headers, "whsec_b3RoZXI=")
    with pytest.raises(ValueError, match="GATEWAY_WEBHOOK_SECRET"):
        verify_webhook(body, headers, "whsec_")
    monkeypatch.setattr(time, "time", lambda: int(headers["Webhook-Timestamp"]) + 301)
    with pytest.raises(InvalidWebhook, match="five minutes"):
        verify_webhook(body, headers, secret)
