"""A user's own compiled LangGraph graph as a sub-agent, with its spending counted."""

from typing import Any

from langchain_core.callbacks import AsyncCallbackHandler
from langchain_core.messages import convert_to_messages
from langchain_core.outputs import LLMResult
from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.agent.context import RunContext
from deerflow_nb.agent.limits import make_room
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.errors import UsageError
from deerflow_nb.models.prices import cost_of


class _Meter(AsyncCallbackHandler):
    raise_error = True

    def __init__(self, run: RunContext, agent_id: str) -> None:
        self._run, self._agent = run, agent_id

    async def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        await make_room(self._run, ev.Usage())

    async def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        message: Any = getattr(response.generations[0][0], "message", None)
        counts = getattr(message, "usage_metadata", None) or {}
        name = getattr(message, "response_metadata", {}).get("model_name", "")
        cached = counts.get("input_token_details", {}).get("cache_read") or 0
        usage = ev.Usage(counts.get("input_tokens", 0), counts.get("output_tokens", 0), cached)
        listed = (model for model in self._run.settings.models if model.model == name)
        usage = replace(usage, cost=cost_of(next(listed, ModelConfig(name, name)), usage))
        self._run.emit(ev.Replied(name, response.generations[0][0].text, usage=usage, agent=self._agent))
        if usage.cost is None and (budget := self._run.options.budget) and budget.usd:
            raise UsageError(f"The price of `{name}` is unknown, so the budget in dollars cannot be kept.")


async def run_graph(run: RunContext, agent_id: str, graph: Any, request: str) -> str:
    run.emit(ev.Told(request, agent=agent_id))
    result = await graph.ainvoke(
        {"messages": convert_to_messages([("user", request)])},
        {"callbacks": [_Meter(run, agent_id)], "recursion_limit": 1000},
    )
    if not (isinstance(result, dict) and result.get("messages")):
        raise UsageError("Its graph returned no `messages`. The last of them is taken as the result.")
    return str(convert_to_messages(result["messages"])[-1].text)
