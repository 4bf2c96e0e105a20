"""A user's own compiled LangGraph graph, or workflow, as a sub-agent, with its spending counted."""

import asyncio
import contextvars
import typing
from collections.abc import Coroutine
from typing import Any

from langchain_core.callbacks import AsyncCallbackHandler
from langchain_core.messages import convert_to_messages
from langchain_core.outputs import LLMResult
from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.agent.context import RunContext, RunEnded
from deerflow_nb.agent.limits import check_turns, make_room
from deerflow_nb.agent.team import Member
from deerflow_nb.agent.tools.functions import hand_over
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.data.kinds import is_data
from deerflow_nb.errors import UsageError
from deerflow_nb.models.prices import cost_of


class _Meter(AsyncCallbackHandler):
    raise_error = True

    def __init__(self, run: RunContext, agent_id: str, max_turns: int) -> None:
        self._run, self._agent, self._max_turns = run, agent_id, max_turns
        self._loop = asyncio.get_running_loop()

    async def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        await self._at_home(self._admit())

    async def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        await self._at_home(self._count(response))

    async def _at_home(self, work: Coroutine[Any, Any, None]) -> None:
        """A node that is a plain function calls back from its own thread."""
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def _check_wanted(self) -> None:
        """Such a thread cannot be cancelled, so it may outlive its sub-agent."""
        if self._run.state.end or self._run.state.agents[self._agent].ended:
            raise RunEnded("stopped", "This sub-agent has been stopped.")

    async def _admit(self) -> None:
        self._check_wanted()
        check_turns(self._run.state.agents[self._agent].turns, self._max_turns)
        await make_room(self._run, ev.Usage())

    async def _count(self, response: LLMResult) -> None:
        self._check_wanted()
        message: Any = getattr(response.generations[0][0], "message", None)
        counts = getattr(message, "usage_metadata", None) or {}
        name = getattr(message, "response_metadata", {}).get("model_name", "")
        cached = counts.get("input_token_details", {}).get("cache_read") or 0
        usage = ev.Usage(counts.get("input_tokens", 0), counts.get("output_tokens", 0), cached)
        listed = (model for model in self._run.settings.models if model.model == name)
        usage = replace(usage, cost=cost_of(next(listed, ModelConfig(name, name)), usage))
        self._run.emit(ev.Replied(name, str(response.generations[0][0].text), usage=usage, agent=self._agent))
        if usage.cost is None and (budget := self._run.options.budget) and budget.usd:
            raise UsageError(f"The price of `{name}` is unknown, so the budget in dollars cannot be kept.")


async def run_graph(run: RunContext, agent_id: str, member: Member, request: str) -> str:
    run.emit(ev.Told(request, agent=agent_id))
    if member.is_workflow:
        outputs = await member.graph.work_for(run, agent_id, request)
        told = [
            await hand_over(run.lead, name, value) if is_data(value) else f"{name}: {value}"
            for name, value in outputs.items()
        ]
        return "\n\n".join(told) or "It finished, with no outputs."
    field = _input_field(member.graph)
    given = {field: convert_to_messages([("user", request)]) if field == "messages" else request}
    config = {
        "callbacks": [_Meter(run, agent_id, member.config.max_turns)],
        "recursion_limit": 1000,
        "configurable": {"thread_id": f"{run.state.id}-{agent_id}"},  # for a graph with a checkpointer
    }
    # In an empty context, or LangGraph would take it for a part of our own graph.
    result = await asyncio.create_task(member.graph.ainvoke(given, config), context=contextvars.Context())
    if not isinstance(result, dict):
        return str(result)
    messages = convert_to_messages(result.get("messages") or [])
    parts = [str(messages[-1].text)] if messages else []
    for name, value in result.items():
        if is_data(value):
            parts.append(await hand_over(run.lead, name, value))
        elif not messages and (name, value) != (field, request):
            parts.append(f"{name}: {value}")
    if not any(parts):
        raise UsageError(
            "Its graph returned nothing. Have it add to `messages`, or set a field of its state."
        )
    return "\n\n".join(parts)


def _input_field(graph: Any) -> str:
    """`messages`, or else the first text field of the graph's input."""
    schema = getattr(getattr(graph, "builder", None), "input_schema", dict)
    fields = typing.get_type_hints(schema)
    texts = [name for name, kind in fields.items() if kind in (str, str | None)]
    return texts[0] if texts and "messages" not in fields else "messages"
