"""hindsight-openai-agents inside the OpenAI Agents SDK."""

import pytest
from agents import Agent, OpenAIChatCompletionsModel, Runner
from hindsight_openai_agents import create_hindsight_tools, memory_instructions
from openai import AsyncOpenAI

from tests.ecosystem.harness import FACT, MODEL, URL, check_tools, tool_options


@pytest.fixture
def ask(model, wait):
    chat = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=model.base_url, api_key="unused"))
    return lambda text, **parts: wait(Runner.run(Agent("assistant", model=chat, **parts), text)).final_output


def test_an_agent_retains_recalls_and_reflects(ask, model, bank):
    check_tools(lambda text: ask(text, tools=create_hindsight_tools(**tool_options(bank))), model, bank)


def test_memories_reach_the_instructions(ask, model, bank):
    bank.retain(FACT)
    ask("Hello", instructions=memory_instructions(bank_id=bank.id, hindsight_api_url=URL))
    assert FACT in model.requests[-1].system
