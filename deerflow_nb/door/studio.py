"""The lead agent as a LangGraph graph with `messages`, which is what LangGraph Studio chats with."""

import asyncio
import os
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph

from deerflow_nb import background
from deerflow_nb import events as ev
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.errors import RunFailedError, UsageError
from deerflow_nb.run import Run


async def lead_agent(state: MessagesState) -> dict[str, Any]:
    """The conversation is kept in our own log. The last answer says in which thread."""
    # Without the flag, `langgraph dev` forbids file access on every loop, ours included, which writes the log.
    if os.environ.get("LANGGRAPH_ALLOW_BLOCKING") == "false":
        raise RuntimeError("Start the server with: langgraph dev --allow-blocking")  # a type that it shows
    messages = state["messages"]
    if not messages or messages[-1].type != "human":
        raise UsageError("The last message must be the user's question.")
    threads = (message.response_metadata.get("deerflow_thread") for message in reversed(messages))
    thread_id = next(filter(None, threads), None)

    async def ask() -> Run:
        client = await asyncio.to_thread(DeerFlowClient)
        # Whoever can reach the server writes the question, so it attaches no file by naming one.
        return await client.arun(
            str(messages[-1].text), thread_id=thread_id, origin="studio", folder_files=False
        )

    run = await asyncio.wrap_future(background.submit(ask()))
    if run.status == "failed":
        raise RunFailedError(run.error)
    usage = run.usage
    answer = AIMessage(
        "\n\n".join(filter(None, [run.answer, run.error])),
        response_metadata={"deerflow_thread": run.thread_id, "deerflow_run": run.id},
        usage_metadata={
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "total_tokens": usage.total_tokens,
        },
    )
    return {"messages": [*_steps(run), answer]}


def _steps(run: Run) -> list[BaseMessage]:
    steps: list[BaseMessage] = []
    for message in run.state.lead.messages:
        if isinstance(message, ev.Replied) and message.calls:
            calls = [{"id": call.id, "name": call.name, "args": call.arguments} for call in message.calls]
            steps.append(AIMessage(message.text, tool_calls=calls))
        elif isinstance(message, ev.StepFinished):
            status = "error" if message.failure else "success"
            steps.append(ToolMessage(message.result, tool_call_id=message.call, status=status))
    return steps


graph = StateGraph(MessagesState).add_node(lead_agent).add_edge(START, "lead_agent").compile(name="deerflow")
