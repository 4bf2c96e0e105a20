"""The loop that every agent runs. Where it stands is read from the log, so it can start at any point."""

from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from deerflow_nb import events as ev
from deerflow_nb.agent.acting import act, pending_calls
from deerflow_nb.agent.calling import next_reply
from deerflow_nb.agent.checks import objection
from deerflow_nb.agent.context import AgentContext
from deerflow_nb.agent.filling import answered_by_output
from deerflow_nb.agent.limits import lift_warning, warn_when_near

Node = Literal["think", "act", "check"]


class Position(TypedDict):
    next: str


def _next(agent: AgentContext) -> Node:
    if pending_calls(agent):
        return "act"
    last = next(
        message for message in reversed(agent.state.messages) if not isinstance(message, ev.Compacted)
    )
    return "check" if isinstance(last, ev.Replied) else "think"


async def _think(state: Position, runtime: Runtime[AgentContext]) -> Position:
    if await answered_by_output(runtime.context):
        return {"next": END}
    warn_when_near(runtime.context)
    await next_reply(runtime.context)
    return {"next": _next(runtime.context)}


async def _act(state: Position, runtime: Runtime[AgentContext]) -> Position:
    await act(runtime.context)
    return {"next": "think"}


async def _check(state: Position, runtime: Runtime[AgentContext]) -> Position:
    if not (found := await objection(runtime.context)):
        return {"next": END}
    runtime.context.tell(*found)
    return {"next": "think"}


async def _route(state: Position) -> str:
    return state["next"]


_builder = StateGraph(Position, context_schema=AgentContext)
_builder.add_node("think", _think)
_builder.add_node("act", _act)
_builder.add_node("check", _check)
_builder.add_conditional_edges(START, _route, ["think", "act", "check"])
_builder.add_conditional_edges("think", _route, ["act", "check", END])
_builder.add_edge("act", "think")
_builder.add_conditional_edges("check", _route, ["think", END])
GRAPH = _builder.compile(checkpointer=False, name="deerflow")


async def work(agent: AgentContext) -> None:
    lift_warning(agent)
    # Limits count model turns and end in a partial answer; LangGraph's own would end in an error.
    await GRAPH.ainvoke({"next": _next(agent)}, {"recursion_limit": 10**9}, context=agent)
