"""hindsight-crewai inside a crew."""

import json

from crewai import LLM, Agent, Crew, Task
from crewai.memory.external.external_memory import ExternalMemory
from hindsight_crewai import HindsightReflectTool, HindsightStorage

from tests.ecosystem.harness import FACT, MODEL, QUESTION, REFLECTED, REPLY, URL


def kick_off(model, description, replies, tools=(), storage=None):
    # This CrewAI reads answers and tool calls out of the model's text.
    script = iter(replies)
    model.script = lambda request: next(script)
    llm = LLM(model=MODEL, base_url=model.base_url, api_key="unused")
    agent = Agent(role="Beekeeper", goal="Keep records", backstory="Careful", llm=llm, tools=list(tools))
    task = Task(description=description, expected_output="One sentence", agent=agent)
    memory = ExternalMemory(storage=storage) if storage else None
    return Crew(agents=[agent], tasks=[task], external_memory=memory).kickoff().raw


def final(answer):
    return f"Thought: I know the answer.\nFinal Answer: {answer}"


def test_one_crews_result_is_shown_to_the_next(model, bank):
    storage = HindsightStorage(bank.id, URL, mission="Track the hives")
    assert kick_off(model, "Inspect the site.", [final(FACT)], storage=storage) == FACT
    [text] = bank.texts()
    assert FACT in text
    assert bank.mission() == "Track the hives"

    kick_off(model, QUESTION, [final(REPLY)], storage=HindsightStorage(bank.id, URL))
    assert FACT in model.shown()


def test_an_agent_reflects(model, bank):
    bank.retain(FACT)
    call = f"Thought: I should look.\nAction: hindsight_reflect\nAction Input: {json.dumps({'query': QUESTION})}"
    tool = HindsightReflectTool(bank_id=bank.id, hindsight_api_url=URL)
    assert kick_off(model, QUESTION, [call, final(REPLY)], tools=[tool]) == REPLY
    assert REFLECTED in model.shown()
    assert FACT in model.shown()


def test_a_reset_empties_the_bank(bank):
    bank.retain(FACT)
    ExternalMemory(storage=HindsightStorage(bank.id, URL)).reset()
    assert bank.texts() == []
