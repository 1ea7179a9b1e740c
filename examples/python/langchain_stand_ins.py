"""A scripted model and a checkpointer, so that the examples need no account and no database."""

import contextlib
import pickle
import threading

import shop
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver


class ScriptedModel(BaseChatModel):
    """Calls `refund` once with each set of arguments, and then repeats what it was told."""

    calls: tuple[dict, ...] = ({"order": "A-17", "amount": 120},)

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **kwargs) -> ChatResult:
        results = [message.text for message in messages if isinstance(message, ToolMessage)]
        calls = [{"name": "refund", "args": args, "id": f"call_{i}"} for i, args in enumerate(self.calls)]
        message = AIMessage("\n".join(results)) if results else AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


class FileSaver(InMemorySaver):
    """Keeps checkpoints in one file, for one process at a time. A real app has one such as PostgresSaver."""

    lock = threading.Lock()

    def get_tuple(self, config):
        with self.lock, contextlib.suppress(FileNotFoundError):
            storage, writes, blobs = pickle.loads(shop.load("checkpoints"))
            self.storage.update(storage)
            self.writes.update(writes)
            self.blobs.update(blobs)
        return super().get_tuple(config)

    def put(self, *args, **kwargs):
        with self._saving():
            return super().put(*args, **kwargs)

    def put_writes(self, *args, **kwargs):
        with self._saving():
            super().put_writes(*args, **kwargs)

    @contextlib.contextmanager
    def _saving(self):
        with self.lock:
            yield
            shop.save("checkpoints", pickle.dumps((dict(self.storage), dict(self.writes), dict(self.blobs))))
