"""hindsight-google-adk inside Google's Agent Development Kit."""

import pytest
from google.adk.agents import LlmAgent
from google.adk.models.lite_llm import LiteLlm
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools import load_memory
from google.genai.types import Content, Part
from hindsight_google_adk import HindsightMemoryService, create_hindsight_tools

from tests.ecosystem.harness import FACT, MODEL, QUESTION, REPLY, URL, Bank, check_tools, tool_options


@pytest.fixture
def converse(model, wait):
    """One turn in a new session, which it returns."""

    async def run(text, tools=(), memory=None, user_id="mira"):
        llm = LiteLlm(f"openai/{MODEL}", api_base=model.base_url, api_key="unused")
        agent, sessions = LlmAgent(name="assistant", model=llm, tools=list(tools)), InMemorySessionService()
        runner = Runner(app_name="hives", agent=agent, session_service=sessions, memory_service=memory)
        session = await sessions.create_session(app_name="hives", user_id=user_id)
        message = Content(role="user", parts=[Part(text=text)])
        async for event in runner.run_async(user_id=user_id, session_id=session.id, new_message=message):
            assert not event.error_message
        return await sessions.get_session(app_name="hives", user_id=user_id, session_id=session.id)

    return lambda text, **parts: wait(run(text, **parts))


def test_an_agent_retains_recalls_and_reflects(converse, model, bank):
    def ask(text):
        return converse(text, tools=create_hindsight_tools(**tool_options(bank))).events[-1].content.parts[0].text

    check_tools(ask, model, bank)


def test_a_session_added_to_memory_is_found_from_the_next(converse, model, bank, wait):
    memory = HindsightMemoryService.from_url(URL, mission="Track the hives")
    session = converse(FACT, memory=memory, user_id=bank.id)
    wait(memory.add_session_to_memory(session))
    users_bank = Bank(f"hives::{bank.id}")
    [document] = users_bank.documents()
    assert (document["id"], document["original_text"]) == (session.id, f"user: {FACT}\nassistant: {REPLY}")
    assert users_bank.mission() == "Track the hives"

    model.will_call("load_memory", query=QUESTION)
    converse(QUESTION, tools=[load_memory], memory=memory, user_id=bank.id)
    assert FACT in model.tool_result()
