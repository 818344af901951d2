"""hindsight-ag2 inside AG2's classic agents."""

from autogen import AssistantAgent, LLMConfig, UserProxyAgent
from hindsight_ag2 import register_hindsight_tools

from tests.ecosystem.harness import FACT, MODEL, REPLY, check_tools, tool_options


def chat(model, text, **options):
    config = LLMConfig({"model": MODEL, "base_url": model.base_url, "api_key": "unused"})
    assistant = AssistantAgent("assistant", llm_config=config)
    user = UserProxyAgent(
        "user",
        human_input_mode="NEVER",
        code_execution_config=False,
        is_termination_msg=lambda message: message.get("content") == REPLY,
    )
    register_hindsight_tools(assistant, user, **options)
    return user.initiate_chat(assistant, message=text, max_turns=3).summary


def test_an_agent_retains_recalls_and_reflects(model, bank):
    options = tool_options(bank) | {"recall_include_entities": True, "reflect_context": "A chat about bees"}
    check_tools(lambda text: chat(model, text, **options), model, bank)


def test_a_fixed_document_id_makes_each_retain_replace_the_last(model, bank):
    for content in ("Mira keeps her bees in Oslo.", FACT):
        model.will_call("hindsight_retain", content=content)
        chat(model, "Remember this.", **tool_options(bank), retain_document_id="mira", retain_metadata={"by": "ag2"})
    [document] = bank.documents()
    assert (document["id"], document["original_text"], document["document_metadata"]) == ("mira", FACT, {"by": "ag2"})
