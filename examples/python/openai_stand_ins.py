"""A scripted model, so that the examples need no account."""

import json

from agents import Model, ModelResponse, Usage, set_tracing_disabled
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

set_tracing_disabled(True)


class ScriptedModel(Model):
    """Calls `refund` once with each set of arguments, and then repeats what it was told."""

    def __init__(self, calls=({"order": "A-17", "amount": 120},)):
        self.calls = [args if isinstance(args, str) else json.dumps(args) for args in calls]

    async def get_response(self, system_instructions, input, *args, **kwargs) -> ModelResponse:
        results = [str(item["output"]) for item in input if item.get("type") == "function_call_output"]
        output = [
            ResponseFunctionToolCall(type="function_call", name="refund", call_id=f"call_{i}", arguments=arguments)
            for i, arguments in enumerate(self.calls)
        ]
        if results:
            text = ResponseOutputText(type="output_text", text="\n".join(results), annotations=[])
            output = [
                ResponseOutputMessage(type="message", id="m", role="assistant", status="completed", content=[text])
            ]
        return ModelResponse(output=output, usage=Usage(), response_id=None)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError
