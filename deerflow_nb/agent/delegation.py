"""Sub-agents: each has its own conversation and Python session, and whatever befalls one stays with it."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from deerflow_nb import events as ev
from deerflow_nb.agent import briefing, harvest
from deerflow_nb.agent.checks import answer_of
from deerflow_nb.agent.context import AgentContext, RunContext, RunEnded, prompt
from deerflow_nb.agent.foreign import run_graph
from deerflow_nb.agent.graph import work
from deerflow_nb.agent.interpreter import Interpreter
from deerflow_nb.agent.team import Member, Team
from deerflow_nb.agent.tools.base import Job, Outcome, Refused, Tool, tool
from deerflow_nb.agent.tools.functions import free_name
from deerflow_nb.errors import DeerFlowError, TransferError
from deerflow_nb.method.workspace import Workspace
from deerflow_nb.outputs import Failure
from deerflow_nb.state import Agent


def task_tool(team: Team) -> Tool:
    kinds = "; ".join(f"{name}: {member.config.description}" for name, member in team.members.items())
    about = (
        "Give work to a sub-agent. Calls in one reply run at once. Do not delegate what takes you a step or two. "
        f"snapshot gives it this conversation. Types: {kinds}."
    )
    return tool(task, description=about, concurrent=True)


async def task(
    job: Job,
    prompt: str,
    subagent_type: str = "general-purpose",
    context_mode: Literal["isolated", "snapshot"] = "isolated",
) -> Outcome:
    run = job.agent.run
    if subagent_type not in run.team.members:
        raise Refused(f"There is no sub-agent `{subagent_type}`. Choose from: {', '.join(run.team.members)}.")
    lead = job.agent.state
    inherits = max(i for i, m in enumerate(lead.messages) if m is lead.last_reply) * (
        context_mode == "snapshot"
    )
    done = await delegate(
        run, job.call.id, subagent_type, run.state.steps[job.call.id].label, prompt, inherits
    )
    failure = None if done.status == "completed" else Failure("SubagentFailed", done.result)
    return Outcome(done.result, failure=failure)


async def delegate(
    run: RunContext, call: str, kind: str, label: str, request: str, inherits: int = 0
) -> Agent:
    """Asked again with the same call, as after `resume`, it goes on from where that sub-agent was."""
    agent_id = next((agent.id for agent in run.state.subagents if agent.call == call), None)
    if agent_id is None:
        agent_id = f"{kind}-{len(run.state.subagents) + 1}"
        run.emit(ev.AgentQueued(kind, label, call, inherits, agent=agent_id))
    state, member = run.state.agents[agent_id], run.team.members[kind]
    if state.ended:
        return state
    seconds = member.config.timeout_seconds or run.settings.subagents.timeout_seconds
    status: ev.Ending = "failed"
    async with run.slots:
        run.emit(ev.AgentStarted(agent=agent_id))
        clock = asyncio.timeout(seconds)
        try:
            async with clock:
                status, result = "completed", await _do(run, state, member, request)
        except TimeoutError:
            result = _unfinished(state, f"timed out after {seconds:g} s.")
        except RunEnded as ended:
            if run.spent:  # the whole run's limit, and `resume` can take this sub-agent up again
                raise
            status, result = "limit", _unfinished(state, f"did not finish. {ended}")
        except Exception as error:
            cause = error if isinstance(error, DeerFlowError) else f"{type(error).__name__}: {error}"
            result = _unfinished(state, f"failed: {cause}")
        run.emit(ev.AgentFinished(status, result, clock.expired(), agent=agent_id))
    return state


def _unfinished(state: Agent, what: str) -> str:
    last = state.last_reply.text if state.last_reply else ""
    return f"The {state.kind} {what}" + (f"\nIts last words: {last}" if last else "")


async def _do(run: RunContext, state: Agent, member: Member, request: str) -> str:
    if member.graph is not None:
        return await run_graph(run, state.id, member.graph, request)
    workspace = Workspace(replace(run.lead.interpreter.workspace.spec, network=run.options.network))
    agent = AgentContext(
        run,
        state.id,
        await run.models_for(state.kind, member.config.model),
        prompt("subagent", role=member.config.system_prompt, rules=prompt("rules")).strip(),
        Interpreter(run, workspace, state.id),
        run.team.tools_of(member),
        member.config.max_turns,
    )
    try:
        if not state.messages:
            agent.tell(request if state.inherits else await briefing.for_subagent(run, request), "prompt")
        await work(agent)
        answer = answer_of(state)
        return "\n\n".join([answer, *await _share(agent, answer)])
    finally:
        await agent.interpreter.abandon()
        await asyncio.shield(workspace.close())


async def _share(agent: AgentContext, answer: str) -> list[str]:
    """Give the lead the variables that the answer names, under names that overwrite nothing."""
    run, lead = agent.run, agent.run.lead.interpreter
    if agent.state.kind == "critic" or not agent.interpreter.used:
        return []
    lines = []
    for name, about in (await harvest.offered(agent, answer)).items():
        with suppress(TransferError):
            blob, refusal = await harvest.fetch(agent, name)
            if blob is None:
                continue
            if refusal:
                lines.append(f"`{name}` could not be passed on: {refusal}")
                continue
            target = await lead.sandbox()
            lead_name = free_name(name, {*lead.workspace.defined, *run.inputs.values})
            lead.settle(lead_name)
            await target.bind(lead_name, run.store.blobs.path(blob))
            run.emit(ev.VariableShared(name, lead_name, blob, agent=agent.id))
            lines.append(f"Its `{name}` is now your variable `{lead_name}` ({about}).")
    return lines
