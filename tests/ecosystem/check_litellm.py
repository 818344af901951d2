"""hindsight-litellm around LiteLLM and the OpenAI and Anthropic SDKs."""

import hindsight_litellm
import pytest
from anthropic import Anthropic
from openai import OpenAI

from tests.ecosystem.harness import FACT, MODEL, QUESTION, REFLECTED, REPLY, URL, eventually


def turn(text):
    return [{"role": "user", "content": text}]


def through_openai(model, text, **options):
    client = hindsight_litellm.wrap_openai(OpenAI(base_url=model.base_url, api_key="unused"), URL, **options)
    return client.chat.completions.create(model=MODEL, messages=turn(text)).choices[0].message.content


def through_openai_stream(model, text, **options):
    client = hindsight_litellm.wrap_openai(OpenAI(base_url=model.base_url, api_key="unused"), URL, **options)
    chunks = client.chat.completions.create(model=MODEL, messages=turn(text), stream=True)
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)


def through_anthropic(model, text, **options):
    client = hindsight_litellm.wrap_anthropic(Anthropic(base_url=model.url, api_key="unused"), URL, **options)
    return client.messages.create(model="scripted", max_tokens=64, messages=turn(text)).content[0].text


def through_litellm(model, text, **options):
    hindsight_litellm.configure(hindsight_api_url=URL, sync_storage=True, **options)
    try:
        endpoint = {"model": f"openai/{MODEL}", "api_base": model.base_url, "api_key": "unused"}
        response = hindsight_litellm.completion(**endpoint, messages=turn(text), hindsight_query=text)
        return response.choices[0].message.content
    finally:
        hindsight_litellm.cleanup()


@pytest.mark.parametrize("ask", [through_openai, through_openai_stream, through_anthropic, through_litellm])
def test_one_call_is_retained_and_shown_to_the_next(ask, model, bank):
    assert ask(model, FACT, bank_id=bank.id, mission="Track the hives") == REPLY
    [text] = eventually(bank.texts)
    assert FACT in text
    assert REPLY in text
    assert bank.mission() == "Track the hives"

    assert ask(model, QUESTION, bank_id=bank.id) == REPLY
    assert FACT in model.requests[-1].system


@pytest.mark.parametrize("ask", [through_openai, through_anthropic, through_litellm])
def test_a_session_grows_as_one_document(ask, model, bank):
    ask(model, FACT, bank_id=bank.id, session_id="monday")
    [first] = eventually(bank.texts)
    ask(model, "The hives face south.", bank_id=bank.id, session_id="monday")
    [document] = bank.documents()
    assert document["id"] == "monday"
    assert document["original_text"].startswith(first)
    assert "The hives face south." in document["original_text"]


def test_a_reflection_can_be_shown_in_place_of_memories(model, bank):
    bank.retain(FACT)
    through_openai(model, QUESTION, bank_id=bank.id, use_reflect=True)
    assert REFLECTED in model.shown()
    assert FACT in model.shown()
