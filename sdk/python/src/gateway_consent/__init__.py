"""Ask a person in chat before a function or an agent's tool runs, and run it at most once.

The adapters are in `gateway_consent.langchain` and `gateway_consent.openai_agents`,
and the API's types in `gateway_consent.wire`.
"""

from ._call import GuardOptions
from ._client import AsyncGateway, Gateway
from ._errors import GatewayError, InvalidWebhook, NoResult, Unreachable
from ._result import Result
from ._run import stop_requested
from ._webhook import run_to_resume, verify_webhook

__all__ = [
    "AsyncGateway",
    "Gateway",
    "GatewayError",
    "GuardOptions",
    "InvalidWebhook",
    "NoResult",
    "Result",
    "Unreachable",
    "run_to_resume",
    "stop_requested",
    "verify_webhook",
]
