"""The loop that every agent runs. Where it stands is read from the log, so it can start at any point."""

from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command

from deerflow_nb import events as ev
from deerflow_nb.agent.acting import act, pending_calls
from deerflow_nb.agent.calling import next_reply
from deerflow_nb.agent.checks import objection
from deerflow_nb.agent.context import AgentContext
from deerflow_nb.agent.filling import answered_by_output
from deerflow_nb.agent.limits import lift_warning, warn_when_near

Node = Literal["turn", "check"]


class Position(TypedDict):
    start: Node


def _next(agent: AgentContext) -> Node:
    last = next(
        message for message in reversed(agent.state.messages) if not isinstance(message, ev.Compacted)
    )
    return "check" if isinstance(last, ev.Replied) and not pending_calls(agent) else "turn"


async def _turn(state: Position, runtime: Runtime[AgentContext]) -> Command[str]:
    """A reply and its tool calls. After a resume, the reply may be there already."""
    agent = runtime.context
    if not pending_calls(agent):
        if await answered_by_output(agent):
            return Command(goto=END)
        warn_when_near(agent)
        await next_reply(agent)
    await act(agent)
    return Command(goto=_next(agent))


async def _check(state: Position, runtime: Runtime[AgentContext]) -> Command[str]:
    if not (found := await objection(runtime.context)):
        return Command(goto=END)
    runtime.context.tell(*found)
    return Command(goto="turn")


async def _start(state: Position) -> Node:
    return state["start"]


_builder = StateGraph(Position, context_schema=AgentContext)
_builder.add_node("turn", _turn, destinations=("turn", "check", END))
_builder.add_node("check", _check, destinations=("turn", END))
_builder.add_conditional_edges(START, _start, ["turn", "check"])
GRAPH = _builder.compile(checkpointer=False, name="deerflow")


async def work(agent: AgentContext) -> None:
    lift_warning(agent)
    # Limits count model turns and end in a partial answer; LangGraph's own would end in an error.
    await GRAPH.ainvoke({"start": _next(agent)}, {"recursion_limit": 10**9}, context=agent)
