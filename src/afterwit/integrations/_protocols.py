"""The three chat protocols: where each keeps the conversation, the system prompt and the reply."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Any

Body = dict[str, Any]

_PROMPT_ROLES = ("system", "developer")


@dataclass(frozen=True)
class Protocol:
    conversation: str
    """The key of the messages in a request."""
    inject: Callable[[Body, str], Body]
    """A new request that also holds the block. It follows the caller's prompt, whose cached prefix stays valid."""
    reply: Callable[[Any], str]
    delta: Callable[[Any], str]
    """The words that one streamed event adds."""

    def listed(self, body: Body) -> Body:
        """The SDKs take any iterable, and one that we had read would reach the model empty."""
        messages = body.get(self.conversation)
        if isinstance(messages, str) or not _is_many(messages):
            return body
        return body | {self.conversation: [_with_listed_content(each) for each in body[self.conversation]]}

    def question(self, body: Body) -> str:
        """The user's latest words, however many tool calls have followed them."""
        said = (_words(each) for each in self._newest_first(body) if _field(each, "role") == "user")
        return next(filter(None, said), "")

    def new_words(self, body: Body) -> list[str]:
        """What the user has said since the model last spoke. An assistant message at the very end is a prefill."""
        messages = dropwhile(lambda each: _field(each, "role") == "assistant", self._newest_first(body))
        new = [*takewhile(lambda each: _field(each, "role") in ("user", *_PROMPT_ROLES), messages)]
        return [_words(each) for each in reversed(new) if _field(each, "role") == "user"]

    def _newest_first(self, body: Body) -> list[Any]:
        messages = body.get(self.conversation)
        if isinstance(messages, str):
            return [{"role": "user", "content": messages}]
        return messages[::-1] if isinstance(messages, list) else []


def _field(item: Any, name: str) -> Any:
    """Callers mix dicts with the SDK's own objects."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _is_many(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def _with_listed_content(message: Any) -> Any:
    if isinstance(message, Mapping) and _is_many(message.get("content")):
        return {**message, "content": list(message["content"])}
    return message


def _words(message: Any) -> str:
    """Without images, reasoning, tool calls or tool results."""
    content = _field(message, "content")
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = [part for part in content if _field(part, "type") in ("text", "input_text", "output_text")]
    # A reply is cut into parts at each citation, mid-sentence.
    return ("\n" if _field(message, "role") == "user" else "").join(_field(part, "text") or "" for part in parts)


def _extended(prompt: Any, block: str) -> Any:
    if not prompt:
        return block
    return f"{prompt}\n\n{block}" if isinstance(prompt, str) else [*prompt, {"type": "text", "text": block}]


def _inject_chat(body: Body, block: str) -> Body:
    # Many open models' templates allow only one system message, so an existing one is extended.
    first, *rest = body["messages"]
    if isinstance(first, Mapping) and first.get("role") in _PROMPT_ROLES:
        return body | {"messages": [{**first, "content": _extended(first.get("content"), block)}, *rest]}
    return body | {"messages": [{"role": "system", "content": block}, first, *rest]}


def _first_choice(completion: Any, key: str) -> str:
    return "".join(_words(_field(each, key)) for each in _field(completion, "choices") or [] if not each.index)


CHAT = Protocol(
    "messages",
    inject=_inject_chat,
    reply=lambda completion: _first_choice(completion, "message"),
    delta=lambda chunk: _first_choice(chunk, "delta"),
)
RESPONSES = Protocol(
    "input",
    # Unlike input, instructions are not carried into later turns by `previous_response_id`.
    inject=lambda body, block: body | {"instructions": _extended(body.get("instructions"), block)},
    reply=lambda response: "\n".join(filter(None, map(_words, _field(response, "output") or []))),
    delta=lambda event: event.delta if _field(event, "type") == "response.output_text.delta" else "",
)
MESSAGES = Protocol(
    "messages",
    inject=lambda body, block: body | {"system": _extended(body.get("system"), block)},
    reply=_words,
    delta=lambda event: _field(_field(event, "delta"), "text") or "",
)
