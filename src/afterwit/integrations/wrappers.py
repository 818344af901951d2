"""OpenAI and Anthropic clients that recall before each call and retain after it."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import isawaitable, iscoroutinefunction
from operator import attrgetter
from typing import Any, TypeVar, Unpack

from afterwit.domain.errors import InvalidInput, SetupError
from afterwit.integrations._chat import Chat
from afterwit.integrations._exchange import Exchange, off_loop
from afterwit.integrations._options import ChatOptions, resolve
from afterwit.integrations._protocols import CHAT, MESSAGES, RESPONSES, Protocol

__all__ = ["wrap_anthropic", "wrap_openai"]

C = TypeVar("C")
Call = Callable[..., Any]
_Routes = Mapping[str, tuple[str, Protocol]]
"""For each path, the client's attribute that posts to it and the protocol that it speaks."""

_OPENAI: _Routes = {"/chat/completions": ("chat.completions", CHAT), "/responses": ("responses", RESPONSES)}
_ANTHROPIC: _Routes = {"/v1/messages": ("messages", MESSAGES), "/v1/messages?beta=true": ("beta.messages", MESSAGES)}
_OVERRIDES = "afterwit"


def wrap_openai(sdk: C, /, **options: Unpack[ChatOptions]) -> C:
    """A copy of an `OpenAI` or `AsyncOpenAI` client whose chat completions and responses have memory.

    A call may override any option, as in `create(..., afterwit={"bank_id": "mira"})`.
    """
    import openai

    if not isinstance(sdk, openai.OpenAI | openai.AsyncOpenAI):
        raise InvalidInput(f"wrap_openai takes an OpenAI or AsyncOpenAI client, not {type(sdk).__name__}")
    return _wrap(sdk, _OPENAI, options)  # type: ignore[no-any-return]


def wrap_anthropic(sdk: C, /, **options: Unpack[ChatOptions]) -> C:
    """A copy of an `Anthropic` or `AsyncAnthropic` client whose messages have memory. See `wrap_openai`."""
    try:
        from anthropic._base_client import BaseClient
    except ModuleNotFoundError as error:
        raise SetupError('the Anthropic SDK is not installed: pip install ".[anthropic]"') from error
    # Its Bedrock and Vertex clients have only this base in common with the others.
    if not isinstance(sdk, BaseClient):
        raise InvalidInput(f"wrap_anthropic takes an Anthropic or AsyncAnthropic client, not {type(sdk).__name__}")
    return _wrap(sdk, _ANTHROPIC, options)  # type: ignore[no-any-return]


def _wrap(client: Any, routes: _Routes, options: Mapping[str, Any]) -> Any:
    chat = Chat({"bank_id": "default"} | resolve(ChatOptions, options))
    # The class's own copy leaves behind any earlier wrapping, so nothing is retained twice.
    return _remembering(type(client).copy(client), routes, chat)


def _remembering(client: Any, routes: _Routes, chat: Chat) -> Any:
    """Every helper of both SDKs (`create`, `parse`, `stream`, raw responses) ends in `post`, so memory goes there."""
    post, copy = client.post, client.copy
    client.post = (_post_async if iscoroutinefunction(post) else _post)(post, routes, chat)
    client.copy = client.with_options = lambda **changes: _remembering(copy(**changes), routes, chat)
    for attribute, _ in routes.values():
        resource = attrgetter(attribute)(client)
        for name in ("create", "parse", "stream"):
            if hasattr(resource, name):
                setattr(resource, name, _taking_overrides(getattr(resource, name)))
    return client


def _taking_overrides(method: Call) -> Call:
    """The SDKs refuse unknown arguments, so the overrides travel to `post` in `extra_body`."""

    def moved(arguments: dict[str, Any]) -> dict[str, Any]:
        if overrides := arguments.pop(_OVERRIDES, None):
            arguments["extra_body"] = {**(arguments.get("extra_body") or {}), _OVERRIDES: overrides}
        return arguments

    @wraps(method)
    def call(*args: Any, **arguments: Any) -> Any:
        return method(*args, **moved(arguments))

    @wraps(method)
    async def call_async(*args: Any, **arguments: Any) -> Any:
        return await method(*args, **moved(arguments))

    return call_async if iscoroutinefunction(method) else call


def _begin(path: str, arguments: dict[str, Any], routes: _Routes, chat: Chat) -> Exchange | None:
    """Also takes the overrides out of `arguments`, so that they never reach the provider."""
    if path not in routes or not isinstance(arguments.get("body"), Mapping):
        return None
    options = arguments.get("options", {})
    extra = dict(options.get("extra_json") or {})
    if _OVERRIDES in extra:
        chat = chat.changed(extra.pop(_OVERRIDES))
        arguments["options"] = {**options, "extra_json": extra}
    return Exchange(chat, routes[path][1], dict(arguments["body"]))


def _post(post: Call, routes: _Routes, chat: Chat) -> Call:
    def call(path: str, **arguments: Any) -> Any:
        if not (exchange := _begin(path, arguments, routes, chat)):
            return post(path, **arguments)
        result = post(path, **arguments | {"body": exchange.request()})
        reply = _parsed(result)
        (exchange.watch if arguments.get("stream") else exchange.answered)(reply)
        return result

    return call


def _post_async(post: Call, routes: _Routes, chat: Chat) -> Call:
    async def call(path: str, **arguments: Any) -> Any:
        if not (exchange := _begin(path, arguments, routes, chat)):
            return await post(path, **arguments)
        result = await post(path, **arguments | {"body": await off_loop(exchange.request)})
        if isawaitable(reply := _parsed(result)):
            reply = await reply
        if arguments.get("stream"):
            exchange.watch_async(reply)
        else:
            await off_loop(exchange.answered, reply)
        return result

    return call


def _parsed(result: Any) -> Any:
    """A raw response keeps what it has parsed, so its caller gets this same reply or stream."""
    return result.parse() if hasattr(result, "http_response") else result
