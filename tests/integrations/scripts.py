"""A chat model that uses tools."""

import json

from tests.scripted import Answer


def obedient(request):
    """Calls the tool that the last message spells out, then repeats its result."""
    last = request.body["messages"][-1]
    text = request.messages[-1][1]
    return f"Result: {text}" if last["role"] == "tool" else Answer(call=tuple(json.loads(text)))


def order(tool, **arguments):
    return json.dumps([tool, arguments])


def offered(request):
    return {tool["function"]["name"]: tool["function"] for tool in request.body["tools"]}


def assert_described(request, names):
    tools = offered(request)
    assert list(tools) == names
    for tool in tools.values():
        [parameter] = tool["parameters"]["properties"].values()
        assert "memor" in tool["description"]
        assert parameter["type"] == "string"
        assert parameter["description"].startswith(("What to", "The question"))
