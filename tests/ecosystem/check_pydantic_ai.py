"""hindsight-pydantic-ai inside a Pydantic AI agent."""

from hindsight_pydantic_ai import create_hindsight_tools, memory_instructions
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.ecosystem.harness import FACT, MODEL, QUESTION, URL, check_tools, tool_options


def agent(model, **parts):
    return Agent(OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=model.base_url, api_key="unused")), **parts)


def test_an_agent_retains_recalls_and_reflects(model, bank, wait):
    def ask(text):
        return wait(agent(model, tools=create_hindsight_tools(**tool_options(bank))).run(text)).output

    check_tools(ask, model, bank)


def test_memories_reach_the_instructions(model, bank, wait):
    bank.retain(FACT)
    instructions = memory_instructions(bank_id=bank.id, hindsight_api_url=URL, query=QUESTION)
    wait(agent(model, instructions=[instructions]).run("Hello"))
    assert FACT in model.requests[-1].system


def test_the_packages_own_standing_query_finds_a_preference(model, bank, wait):
    bank.retain("I prefer dark mode")
    wait(agent(model, instructions=[memory_instructions(bank_id=bank.id, hindsight_api_url=URL)]).run("Hello"))
    assert "I prefer dark mode" in model.requests[-1].system
