"""Omnigent's built-in tools, loaded from our example agent by Omnigent's own parser."""

import json
from pathlib import Path

import pytest
import yaml
from omnigent.inner.executor import TurnComplete
from omnigent.inner.openai_agents_sdk_executor import OpenAIAgentsSDKExecutor
from omnigent.runner.tool_dispatch import execute_tool
from omnigent.spec import load
from omnigent.tools.base import ToolContext
from omnigent.tools.manager import ToolManager

from tests.ecosystem.harness import FACT, QUESTION, TOOLS, URL, Bank, check_tools

EXAMPLE = Path(__file__).parents[2] / "examples" / "omnigent"


@pytest.fixture
def example(tmp_path):
    """The example on this server's port, with some settings of every tool changed or, by None, removed."""

    def changed(**settings):
        agent = yaml.safe_load((EXAMPLE / "config.yaml").read_text(encoding="utf-8"))
        tools = [tool | {"api_url": URL} | settings for tool in agent["tools"]["builtins"]]
        agent["tools"]["builtins"] = [{key: value for key, value in tool.items() if value} for tool in tools]
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(agent), encoding="utf-8")
        return load(tmp_path)

    return changed


def test_the_example_points_every_tool_at_one_local_bank():
    tools = {tool.name: (tool.config["api_url"], tool.config["bank_id"]) for tool in load(EXAMPLE).tools.builtins}
    assert tools == dict.fromkeys(TOOLS, ("http://127.0.0.1:8888", "assistant"))


def test_the_example_agent_retains_recalls_and_reflects(example, model, bank, wait):
    spec = example(bank_id=bank.id, tags="hive", recall_tags="hive, apiary")
    schemas = [schema["function"] for schema in ToolManager(spec).get_tool_schemas()]

    async def dispatch(name, arguments):
        return await execute_tool(tool_name=name, arguments=json.dumps(arguments), agent_spec=spec, agent_id="ag_1")

    async def turn(text):
        endpoint = {"base_url_override": model.base_url, "api_key": "unused", "use_responses": False}
        executor = OpenAIAgentsSDKExecutor(model=spec.executor.model, **endpoint)
        executor._tool_executor = dispatch  # Omnigent's harness process joins the two in the same way.
        messages = [{"role": "user", "content": text}]
        events = [event async for event in executor.run_turn(messages, schemas, spec.instructions)]
        assert isinstance(events[-1], TurnComplete), events
        return events[-1].response

    check_tools(lambda text: wait(turn(text)), model, bank)
    assert "You have long-term memory" in model.requests[-1].system


@pytest.mark.parametrize("chosen", ["bank_id", "agent_id", "conversation_id"])
def test_the_bank_falls_back_to_the_agent_and_then_the_conversation(chosen, example, bank):
    ids = {name: f"{bank.id}-{name}" for name in ("bank_id", "agent_id", "conversation_id")}
    tools = ToolManager(example(bank_id=ids["bank_id"] if chosen == "bank_id" else None))
    agent_id = "" if chosen == "conversation_id" else ids["agent_id"]
    context = ToolContext(task_id="task", agent_id=agent_id, conversation_id=ids["conversation_id"])

    tools.call_tool("hindsight_retain", json.dumps({"content": FACT}), context)
    assert [name for name in ids if Bank(ids[name]).exists()] == [chosen]
    assert Bank(ids[chosen]).texts() == [FACT]
    for tool in ("hindsight_recall", "hindsight_reflect"):
        assert FACT in tools.call_tool(tool, json.dumps({"query": QUESTION}), context)


def test_an_agent_remembers_across_conversations_and_apart_from_other_agents(example, bank, wait):
    spec = example(bank_id=None)

    def call(tool, agent_id, conversation_id, **arguments):
        identity = {"agent_id": agent_id, "conversation_id": conversation_id}
        return wait(execute_tool(tool_name=tool, arguments=json.dumps(arguments), agent_spec=spec, **identity))

    call("hindsight_retain", bank.id, "monday", content=FACT)
    assert bank.texts() == [FACT]
    assert FACT in call("hindsight_recall", bank.id, "tuesday", query=QUESTION)
    assert call("hindsight_recall", f"{bank.id}-other", "monday", query=QUESTION) == "No relevant memories found."


def test_omnigent_needs_a_key_even_for_an_open_server(example, bank):
    tools = ToolManager(example(bank_id=bank.id, api_key=None))
    context = ToolContext(task_id="task", agent_id="ag_1")
    assert "api_key" in tools.call_tool("hindsight_retain", json.dumps({"content": FACT}), context)
    assert not bank.exists()
