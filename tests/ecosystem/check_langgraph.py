"""hindsight-langgraph inside LangGraph graphs."""

from hindsight_langgraph import create_hindsight_tools, create_recall_node, create_retain_node
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import create_react_agent

from tests.ecosystem.harness import FACT, MODEL, QUESTION, URL, check_tools, tool_options


def chat_model(model):
    return ChatOpenAI(model=MODEL, base_url=model.base_url, api_key="unused")


def test_an_agent_retains_recalls_and_reflects(model, bank, wait):
    def ask(text):
        agent = create_react_agent(chat_model(model), create_hindsight_tools(**tool_options(bank)))
        return wait(agent.ainvoke({"messages": [("user", text)]}))["messages"][-1].content

    check_tools(ask, model, bank)


def test_memory_nodes_keep_a_bank_for_each_user(model, bank, wait):
    def answer(state):
        return {"messages": [chat_model(model).invoke(state["messages"])]}

    recall, retain = create_recall_node(hindsight_api_url=URL), create_retain_node(hindsight_api_url=URL)
    steps = [("recall", recall), ("answer", answer), ("retain", retain)]
    graph = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "recall").compile()

    def ask(user_id, text):
        wait(graph.ainvoke({"messages": [("user", text)]}, {"configurable": {"user_id": user_id}}))

    ask(bank.id, FACT)
    assert bank.texts() == [FACT]
    ask(bank.id, QUESTION)
    assert FACT in model.shown()
    ask(f"{bank.id}-stranger", QUESTION)
    assert FACT not in model.shown()
