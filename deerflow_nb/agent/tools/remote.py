"""MCP servers' tools. They run outside the sandbox, so one that can change things asks first."""

import asyncio
import base64
import json
import sys
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from deerflow_nb.agent.context import RunContext, prompt
from deerflow_nb.agent.sizes import clip
from deerflow_nb.agent.tools.base import Job, Outcome, Refused, Tool, tool
from deerflow_nb.agent.tools.functions import hand_over
from deerflow_nb.agent.tools.skills import ServerTool, require_allowed
from deerflow_nb.errors import DeerFlowError
from deerflow_nb.mcp.tables import as_frame
from deerflow_nb.outputs import Displayed, Failure, Output

if TYPE_CHECKING:
    from deerflow_nb.mcp.catalog import RemoteTool

MAX_ADVERTISED, MAX_ADVERTISED_BYTES = 8, 4000  # beyond either, schemas are found on demand
MAX_ARGUMENTS_SHOWN = 4000
_HUB = "deerflow_nb.mcp.hub"


async def remote_tools(run: RunContext, taken: Collection[str]) -> list[Tool]:
    for problem in run.config.mcp_problems:
        run.warn(problem)
    if not run.config.mcp_servers and _HUB not in sys.modules:  # else it may have servers to close
        return []
    from deerflow_nb.mcp.hub import shared_hub

    try:
        names = [*taken, "find_tools", "use_tool"]
        listed, problems = await shared_hub().tools(
            run.config.mcp_servers, taken=names, scope=run.state.start.folder + run.state.start.person
        )
    except DeerFlowError as error:
        listed, problems = [], [str(error)]
    for problem in problems:
        run.warn(problem)
    few = (
        len(listed) <= MAX_ADVERTISED and len(json.dumps(list(map(_schema, listed)))) <= MAX_ADVERTISED_BYTES
    )
    return [*(_as_tool(item, few) for item in listed), *([] if few else _on_demand(listed))]


def _schema(item: "RemoteTool") -> dict[str, Any]:
    parameters = {"type": "object", "properties": {}} | item.schema
    return {"name": item.name, "description": item.description[:1000], "parameters": parameters}


def _as_tool(item: "RemoteTool", advertised: bool) -> Tool:
    async def action(job: Job) -> Outcome:
        return await _call(job, item, job.call.arguments)

    # The server checks the arguments. Tools that change things keep their order.
    schema = {"type": "function", "function": _schema(item)}
    address = f"mcp__{item.server}__{item.remote_name}"
    return ServerTool(item.name, schema, {}, action, not item.asks, advertised, address=address)


def _on_demand(listed: list["RemoteTool"]) -> list[Tool]:
    """Found schemas come as results, not as more tools, so that the start of the request never changes."""
    from deerflow_nb.mcp.catalog import find

    by_name = {item.name: item for item in listed}

    async def find_tools(job: Job, query: str) -> str:
        found = [json.dumps(_schema(item), ensure_ascii=False) for item in find(listed, query)]
        return "\n".join(found) or f"None matches. The tools are: {clip(', '.join(by_name), 3000)}"

    async def use_tool(job: Job, name: str, arguments: dict[str, Any] | None = None) -> Outcome:
        """Call a tool that find_tools gave."""
        if name not in by_name:
            raise Refused(f"There is no tool `{name}`. Look for it with find_tools.")
        require_allowed(job.agent, name)
        return await _call(job, by_name[name], arguments or {})

    servers = clip(", ".join(dict.fromkeys(item.server for item in listed)), 200)
    return [
        tool(find_tools, description=f"Find, by keywords, among {len(listed)} tools of: {servers}."),
        tool(use_tool),
    ]


async def _call(job: Job, item: "RemoteTool", arguments: dict[str, Any]) -> Outcome:
    from deerflow_nb.mcp.hub import shared_hub

    run = job.agent.run
    if item.asks:
        await _ask(job, item, arguments)
    result = await shared_hub().call(run.config.mcp_servers[item.server], item, arguments)
    if result.is_error:
        return Outcome(result.text, failure=Failure("ToolFailed", result.text[:2000]))
    lines = [result.text]
    outputs: list[Output] = [
        Displayed({kind: base64.b64encode(image).decode()}) for kind, image in result.images
    ]
    for rows in result.tables:
        frame = await asyncio.to_thread(as_frame, rows)
        lines.append(await hand_over(job.agent, f"{item.name.replace('-', '_')}_result", frame))
        outputs.append(
            Displayed({"text/plain": repr(frame), "text/html": frame.to_html(max_rows=20, max_cols=30)})
        )
    return Outcome("\n\n".join([*lines[1:], lines[0], prompt("untrusted")]), outputs)


async def _ask(job: Job, item: "RemoteTool", arguments: dict[str, Any]) -> None:
    run, written = job.agent.run, json.dumps(arguments, ensure_ascii=False, indent=1)
    block = "\n".join(f"    {line}" for line in clip(written, MAX_ARGUMENTS_SHOWN).splitlines())
    question = f"Let `{item.name}` run? It works outside the sandbox and may change things.\n\n{block}"
    if await run.approved(question, job.agent.id):
        return
    if not run.attended:
        run.warn(f"`{item.name}` did not run, as nobody was here to approve it. See `allow` in docs/mcp.md.")
    raise Refused(f"The user did not approve `{item.name}`. Go on without it, and say so.")
