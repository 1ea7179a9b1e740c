import base64
import hmac
import json
import os
import time
from collections.abc import Iterable
from typing import Protocol

from ._errors import InvalidWebhook
from .wire import WebhookMessage

# How far a message's time may be from this machine's, in seconds.
_TOLERANCE = 300


class Headers(Protocol):
    """A dict, or any web framework's headers."""

    def items(self) -> Iterable[tuple[str, str]]: ...


def verify_webhook(body: bytes | str, headers: Headers, secret: str | None = None) -> WebhookMessage:
    """Return the message in a webhook's raw body, or raise InvalidWebhook.

    The secret is what `gateway webhook set` printed. The default is GATEWAY_WEBHOOK_SECRET.
    """
    secret = os.environ.get("GATEWAY_WEBHOOK_SECRET", "") if secret is None else secret
    try:
        key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if not key:
        raise ValueError("pass the secret that `gateway webhook set` printed, or set GATEWAY_WEBHOOK_SECRET")
    named = {name.lower(): value for name, value in headers.items()}
    try:
        prefix = f"{named['webhook-id']}.{named['webhook-timestamp']}.".encode()
        signatures = named["webhook-signature"].encode().split()
        age = time.time() - int(named["webhook-timestamp"])
    except (KeyError, ValueError, OverflowError):
        raise InvalidWebhook("webhook-id, webhook-timestamp or webhook-signature is missing or malformed") from None
    raw = body.encode() if isinstance(body, str) else body
    expected = b"v1," + base64.b64encode(hmac.digest(key, prefix + raw, "sha256"))
    if not any(hmac.compare_digest(signature, expected) for signature in signatures):
        raise InvalidWebhook("the signature does not match; check the secret, and pass the body exactly as it came")
    if abs(age) > _TOLERANCE:
        raise InvalidWebhook("the message's time is over five minutes from this machine's")
    message: WebhookMessage = json.loads(raw)
    return message


def run_to_resume(message: WebhookMessage) -> str | None:
    """Return the id of the paused run that a webhook's message lets go on, or None if there is nothing to do.

    That is LangGraph's thread_id, the run_id of an OpenAI agent's context, or the key of a guarded function.
    """
    data = message["data"]
    metadata = data.get("metadata")
    decided = message["type"] in ("request.approved", "request.denied", "request.expired", "request.cancelled")
    # A rule or a grant answers a new request at once, so that run never paused.
    at_once = data["actor"]["type"] in ("rule", "grant") and "edited_from" not in data.get("request", {})
    if not decided or at_once or not isinstance(metadata, dict):
        return None
    return metadata.get("paused_run")
