"""The pytest plugin of the ecosystem suites. It runs in the frameworks' environments, where Afterwit is absent."""

import asyncio
import json
import logging
import os
import sys
import time
import uuid
from urllib.parse import quote

import httpx
import pytest

from tests.scripted import Answer, ScriptedModel

URL = os.environ["AFTERWIT_URL"]
MODEL = "gpt-4o-mini"  # Several frameworks refuse a name that they do not know.
FACT = "Mira keeps her bees on a rooftop in Porto."
QUESTION = "Where does Mira keep her bees?"
REPLY = "Understood."
# The server has no language model, so it reflects with a digest.
REFLECTED = "digest of the best evidence"
TOOLS = ("hindsight_retain", "hindsight_recall", "hindsight_reflect")

_refused = []


def _stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        _refused.append(host)
        raise ConnectionRefusedError(f"these tests stay on loopback, but {host!r} was asked for")


sys.addaudithook(_stay_on_loopback)
# The packages never close the clients that they make, and aiohttp says so at length.
logging.getLogger("asyncio").addFilter(lambda record: not record.getMessage().startswith("Unclosed"))


@pytest.fixture(autouse=True)
def _nothing_else_was_called():
    """A package may swallow the refusal, so it is also reported here."""
    yield
    hosts, _refused[:] = set(_refused), []
    assert not hosts


@pytest.fixture
def wait():
    """Runs a coroutine. A Hindsight client is tied to the loop that it first ran on, so a test has just one."""
    with asyncio.Runner() as runner:
        yield runner.run


class Bank:
    """What the server really holds, read without the package under test."""

    def __init__(self, bank_id):
        self.id = bank_id
        self.url = f"{URL}/v1/default/banks/{quote(bank_id, safe='')}"

    def get(self, path):
        return httpx.get(self.url + path, timeout=60).raise_for_status().json()

    def retain(self, content, **fields):
        httpx.post(
            f"{self.url}/memories", json={"items": [{"content": content, **fields}]}, timeout=60
        ).raise_for_status()

    def exists(self):
        listing = httpx.get(f"{URL}/v1/default/banks", params={"q": self.id}, timeout=60).raise_for_status()
        return self.id in [bank["bank_id"] for bank in listing.json()["banks"]]

    def documents(self):
        listed = self.get("/documents")["items"] if self.exists() else []
        return [self.get(f"/documents/{quote(document['id'], safe='')}") for document in listed]

    def texts(self):
        return sorted(document["original_text"] for document in self.documents())

    def mission(self):
        return self.get("/config")["config"]["reflect_mission"]


@pytest.fixture
def bank():
    return Bank(f"bank-{uuid.uuid4().hex[:12]}")


class ChatModel(ScriptedModel):
    """Makes the tool call that it was told to make, if any, and then says its reply."""

    def __init__(self):
        super().__init__(self._respond)
        self.call, self.reply = None, REPLY

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def will_call(self, tool, **arguments):
        self.call = {"name": tool, "arguments": json.dumps(arguments)}

    def shown(self):
        """All the text of the latest request."""
        return f"{self.requests[-1].system}\n{self.requests[-1].prompt}"

    def tool_result(self):
        [result] = [turn["content"] for turn in self.requests[-1].body["messages"] if turn["role"] == "tool"]
        return str(result)

    def _respond(self, request):
        call, self.call = self.call, None
        if request.path.endswith("/messages"):
            return self.reply
        message = {"role": "assistant", "content": None if call else self.reply}
        if call:
            assert call["name"] in [tool["function"]["name"] for tool in request.body["tools"]]
            message["tool_calls"] = [{"index": 0, "id": "call_1", "type": "function", "function": call}]
        return Answer(raw=_completion(message, request.body.get("stream")))


def _completion(message, stream):
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    body = {"id": "scripted", "created": 1, "model": MODEL, "usage": usage}
    end = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    if not stream:
        return body | {"object": "chat.completion", "choices": [end | {"message": message}]}
    choices = [{"index": 0, "delta": message}, end | {"delta": {}}]
    chunks = [json.dumps(body | {"object": "chat.completion.chunk", "choices": [choice]}) for choice in choices]
    return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])


@pytest.fixture
def model():
    with ChatModel() as scripted:
        yield scripted


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def check_tools(ask, model, bank, tools=TOOLS):
    """Retain, recall and reflect in three conversations. `ask` runs a new agent, which tags and filters by "hive"."""
    retain, recall, reflect = tools

    model.will_call(retain, content=FACT)
    assert ask("Remember this.") == REPLY
    assert [(each["original_text"], each["tags"]) for each in bank.documents()] == [(FACT, ["hive"])]

    bank.retain("Mira keeps her spare bees in Braga.", tags=["other"])
    model.will_call(recall, query=QUESTION)
    assert ask(QUESTION) == REPLY
    assert FACT in model.tool_result()
    assert "Braga" not in model.tool_result()

    model.will_call(reflect, query=QUESTION)
    assert ask(QUESTION) == REPLY
    assert REFLECTED in model.tool_result()
    assert FACT in model.tool_result()


def tool_options(bank):
    return {"bank_id": bank.id, "hindsight_api_url": URL, "tags": ["hive"], "recall_tags": ["hive"]}
