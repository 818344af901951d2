"""hindsight-llamaindex inside a LlamaIndex agent."""

import pytest
from hindsight_llamaindex import HindsightMemory, create_hindsight_tools
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.llms.openai import OpenAI

from tests.ecosystem.harness import MODEL, REPLY, URL, check_tools, tool_options


@pytest.fixture
def ask(model, wait):
    async def run(text, tools=(), memory=None, kind=FunctionAgent):
        llm = OpenAI(model=MODEL, api_base=model.base_url, api_key="unused")
        return str(await kind(llm=llm, tools=list(tools)).run(text, memory=memory))

    return lambda text, **parts: wait(run(text, **parts))


def test_an_agent_retains_recalls_and_reflects(ask, model, bank):
    tools = ("retain_memory", "recall_memory", "reflect_on_memory")
    check_tools(lambda text: ask(text, tools=create_hindsight_tools(**tool_options(bank))), model, bank, tools)


def test_a_preference_from_one_run_is_shown_in_the_next(ask, model, bank):
    # Not with ReActAgent, which drops the system message that holds the memories.
    ask("I prefer dark mode", memory=HindsightMemory.from_url(URL, bank.id, mission="Track preferences"))
    assert "I prefer dark mode" in bank.texts()
    assert bank.mission() == "Track preferences"

    ask("How should you format my output?", memory=HindsightMemory.from_url(URL, bank.id))
    assert "I prefer dark mode" in model.requests[-1].system


def test_both_sides_of_a_turn_are_retained(ask, model, bank):
    # Not with FunctionAgent, which saves its reply from a thread where the package's client cannot send.
    model.reply = f"Thought: I can answer.\nAnswer: {REPLY}"
    ask("I prefer dark mode", kind=ReActAgent, memory=HindsightMemory.from_url(URL, bank.id))
    assert bank.texts() == ["I prefer dark mode", REPLY]
