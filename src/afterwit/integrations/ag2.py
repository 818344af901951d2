"""Memory tools for AG2: the classic API (`autogen`) and 1.x (`ag2`)."""

from typing import Any, Unpack

from afterwit.domain.errors import InvalidInput
from afterwit.integrations._options import ToolOptions, configure, get_config, reset_config
from afterwit.integrations._tools import Tool, make_tools

__all__ = ["configure", "create_afterwit_tools", "get_config", "register_afterwit_tools", "reset_config"]


def create_afterwit_tools(**options: Unpack[ToolOptions]) -> list[Tool]:
    """`afterwit_retain`, `afterwit_recall` and `afterwit_reflect`, as plain functions on one bank."""
    return make_tools(("afterwit_retain", "afterwit_recall", "afterwit_reflect"), options, _classic_hint)


def register_afterwit_tools(agent: Any, executor: Any = None, **options: Unpack[ToolOptions]) -> list[Tool]:
    """Give the tools to an agent, or to a list of agents that then share the bank.

    In the classic API `executor` runs the calls; without one, each agent runs its own. AG2 1.x has no executor.
    """
    agents = list(agent) if isinstance(agent, list | tuple) else [agent]
    _check(agents, executor)
    tools = create_afterwit_tools(**options)
    for tool in tools:
        for each in agents:
            if _is_classic(each):
                each.register_for_llm(description=tool.__doc__)(tool)
            else:
                each.tool(tool)
        for each in filter(_is_classic, agents if executor is None else [executor]):
            each.register_for_execution()(tool)
    return tools


def _classic_hint(description: str) -> object:
    """The classic API refuses pydantic's field as a first hint, and 1.x reads plain text there as a type's name."""
    try:
        from autogen.tools.dependency_injection import Field
    except ModuleNotFoundError:
        return None
    return Field(description)


def _is_classic(agent: Any) -> bool:
    return hasattr(agent, "register_for_llm")


def _check(agents: list[Any], executor: Any) -> None:
    if not agents or not all(_is_classic(each) or hasattr(each, "tool") for each in agents):
        raise InvalidInput(
            'expected an AG2 agent, or a list of them: pip install ".[ag2]", or ".[ag2-classic]" for the classic API'
        )
    if executor is not None and not all(map(_is_classic, [*agents, executor])):
        raise InvalidInput("an executor is a classic AG2 agent that runs the tools of other classic agents")
    if any(_is_classic(each) and not each.llm_config for each in agents):
        raise InvalidInput("an agent needs an llm_config to call tools; the executor is the second argument")
