import asyncio

import ag2
import autogen
import pytest
from ag2.config import OpenAIConfig

from afterwit import InvalidInput
from afterwit.integrations.ag2 import create_afterwit_tools, register_afterwit_tools
from tests.integrations.scripts import assert_described, obedient, order

NAMES = ["afterwit_retain", "afterwit_recall", "afterwit_reflect"]
BEES = "Mira keeps bees in Tartu."


def classic(model, name="assistant"):
    entry = {"model": "scripted", "api_key": "none", "base_url": f"{model.url}/v1", "price": [0, 0]}
    return autogen.AssistantAgent(name, llm_config=autogen.LLMConfig(entry))


def proxy():
    return autogen.UserProxyAgent("user", human_input_mode="NEVER", code_execution_config=False)


def current(model, **arguments):
    config = OpenAIConfig(model="scripted", api_key="none", base_url=f"{model.url}/v1")
    return ag2.Agent("assistant", prompt="Help.", config=config, **arguments)


def ask(agent, message):
    return asyncio.run(agent.ask(message)).body


def test_a_classic_agent_remembers_across_chats(model, url, api, bank_id):
    model.script = obedient

    def chat(message):
        assistant, user = classic(model), proxy()
        register_afterwit_tools(assistant, user, bank_id=bank_id, url=url)
        return user.initiate_chat(assistant, message=message, max_turns=2, silent=True).summary

    chat(order("afterwit_retain", content=BEES))
    assert api.passage_texts() == [BEES]
    assert BEES in chat(order("afterwit_recall", query="Where are the bees?"))
    assert BEES in chat(order("afterwit_reflect", query="Where are the bees?"))
    assert_described(model.requests[0], NAMES)


def test_a_group_chat_shares_one_bank(model, url, bank_id):
    calls = iter([order("afterwit_retain", content=BEES), order("afterwit_recall", query="Where are the bees?")])

    def script(request):
        request.messages[-1], request.body["messages"][-1] = ("user", next(calls)), {"role": "user"}
        return obedient(request)

    model.script = script
    scout, writer, user = classic(model, "scout"), classic(model, "writer"), proxy()
    register_afterwit_tools([scout, writer], user, bank_id=bank_id, url=url)
    speakers = iter([scout, user, writer, user])
    group = autogen.GroupChat([user, scout, writer], max_round=5, speaker_selection_method=lambda *_: next(speakers))
    user.initiate_chat(autogen.GroupChatManager(group, silent=True), message="Begin.", silent=True)
    assert [each["name"] for each in group.messages if each.get("tool_calls")] == ["scout", "writer"]
    assert BEES in group.messages[-1]["content"]


def test_a_classic_agent_with_no_executor_runs_its_own_tools(model, url, api, bank_id):
    model.script, assistant = obedient, classic(model)
    register_afterwit_tools(assistant, bank_id=bank_id, url=url)
    call = assistant.generate_reply([{"role": "user", "content": order("afterwit_retain", content=BEES)}])
    assistant.generate_reply([call])
    assert api.passage_texts() == [BEES]


def test_a_1x_agent_remembers_across_runs_with_no_server(model):
    model.script = obedient
    first = current(model)
    register_afterwit_tools(first, bank_id="mira")
    ask(first, order("afterwit_retain", content=BEES))
    second = current(model, tools=create_afterwit_tools(bank_id="mira"))
    assert BEES in ask(second, order("afterwit_recall", query="Where are the bees?"))
    assert BEES in ask(second, order("afterwit_reflect", query="Where are the bees?"))
    assert_described(model.requests[0], NAMES)
    assert_described(model.requests[-1], NAMES)


def test_the_wrong_kind_of_agent_is_refused_with_the_remedy(model):
    with pytest.raises(InvalidInput, match=r'pip install "\.\[ag2\]"'):
        register_afterwit_tools("assistant", bank_id="mira")
    with pytest.raises(InvalidInput, match="executor is a classic"):
        register_afterwit_tools(current(model), proxy(), bank_id="mira")
    with pytest.raises(InvalidInput, match="second argument"):
        register_afterwit_tools(proxy(), classic(model), bank_id="mira")
