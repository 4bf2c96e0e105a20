"""Sub-agents: each has its own conversation and Python session, and whatever befalls one stays with it."""

import asyncio
import base64
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from deerflow_nb import events as ev
from deerflow_nb.agent import briefing, figures, harvest
from deerflow_nb.agent.context import AgentContext, RunContext, RunEnded, prompt
from deerflow_nb.agent.foreign import run_graph
from deerflow_nb.agent.graph import work
from deerflow_nb.agent.interpreter import Interpreter
from deerflow_nb.agent.partial import answer_of
from deerflow_nb.agent.sizes import clip
from deerflow_nb.agent.team import Member, Team
from deerflow_nb.agent.tools.base import Job, Outcome, Refused, Tool, tool
from deerflow_nb.agent.tools.functions import free_name
from deerflow_nb.errors import DeerFlowError, TransferError
from deerflow_nb.method.workspace import Workspace
from deerflow_nb.models.wire import MAX_IMAGES_PER_STEP
from deerflow_nb.outputs import Failure
from deerflow_nb.state import Agent


def task_tool(team: Team) -> Tool:
    kinds = "; ".join(f"{name}: {member.config.description}" for name, member in team.members.items())
    about = (
        "Give work to a sub-agent. Calls in one reply run at once. Do not delegate what takes you a step or two. "
        f"It has the files and the user's variables, not yours. snapshot gives it this conversation. Types: {kinds}."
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
    _show_figures(job.agent, done)
    failure = None if done.status == "completed" else Failure("SubagentFailed", done.result)
    return Outcome(done.result, failure=failure)


def _show_figures(lead: AgentContext, done: Agent) -> None:
    run = lead.run
    found = [shown.data.get("image/png") for step, shown in run.state.shown if step.agent == done.id]
    pictures = [picture for picture in found if isinstance(picture, str)][-MAX_IMAGES_PER_STEP:]
    if pictures and lead.models[0].dialect.vision:
        with suppress(ValueError):
            blobs = tuple(run.store.blobs.put(base64.b64decode(picture)) for picture in pictures)
            run.emit(ev.Told(f"Figures from the task `{done.label}`:", "figures", blobs))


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
    status: ev.Ending
    async with run.slots:
        if run.spent:
            raise RunEnded(run.spent.status, str(run.spent))
        opaque = member.graph is not None
        model = member.config.model or run.settings.roles.get(kind) or run.state.start.model
        run.emit(ev.AgentStarted("" if opaque else model, opaque, agent=agent_id))
        timed_out = False
        try:
            async with run.clocks.limit(seconds) as clock:
                status, result = "completed", await _do(run, state, member, request)
        except RunEnded as ended:
            if run.spent:  # the whole run's limit, and `resume` can take this sub-agent up again
                raise
            status, result = "limit", _unfinished(state, f"did not finish. {ended}")
        except Exception as error:
            cause = error if isinstance(error, DeerFlowError) else f"{type(error).__name__}: {error}"
            timed_out = clock.expired()
            what = f"timed out after {seconds:g} s." if timed_out else f"failed: {cause}"
            status, result = "failed", _unfinished(state, what)
        run.emit(ev.AgentFinished(status, result, timed_out, agent=agent_id))
    return state


def _unfinished(state: Agent, what: str) -> str:
    lines = [f"The {state.kind} {what}"]
    if state.last_reply and state.last_reply.text:
        lines.append(f"Its last words: {clip(state.last_reply.text, 2000)}")
    if results := [m.result for m in state.messages if isinstance(m, ev.StepFinished) and not m.failure]:
        lines.append(f"Its last result: {clip(results[-1], 2000)}")
    return "\n".join(lines)


async def _do(run: RunContext, state: Agent, member: Member, request: str) -> str:
    if member.graph is not None:
        return await run_graph(run, state.id, member, request)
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
    if state.kind == "coder":  # sure to need its sandbox; the others start one only if they do
        workspace.warm()
    try:
        if not state.messages:
            agent.tell(request if state.inherits else await briefing.for_subagent(run, request), "prompt")
        await work(agent)
        answer = answer_of(state)
        return "\n\n".join([answer, *await _share(agent, answer, request)])
    finally:
        await agent.interpreter.abandon()
        await asyncio.shield(workspace.close())


async def _share(agent: AgentContext, answer: str, request: str) -> list[str]:
    """Give the lead the variables that it asked for or the answer names, under names that overwrite nothing."""
    run, lead = agent.run, agent.run.lead.interpreter
    if agent.state.kind == "critic" or not agent.interpreter.used:
        return []
    drew = any(step.agent == agent.id and shown.is_figure for step, shown in run.state.shown)
    lines = ["Its figures are shown to the user already."] * drew
    if paths := figures.paths_of(run, agent.id):
        lines[0] += f" For slides or a page, code can read them: {', '.join(paths)}"
    asked = [
        name for name in (*harvest.backticked(request), *run.options.outputs) if name not in run.inputs.values
    ]
    for name, about in (await harvest.offered(agent, answer, tuple(asked))).items():
        try:
            blob, refusal = await harvest.fetch(agent, name)
            if blob is None:
                continue
            if refusal:
                raise TransferError(refusal)
            target = await lead.sandbox()
            lead_name = free_name(name, {*lead.workspace.defined, *run.inputs.values})
            lead.settle(lead_name)
            await target.bind(lead_name, run.store.blobs.path(blob))
            run.emit(ev.VariableShared(name, lead_name, blob, agent=agent.id))
            lines.append(f"Its `{name}` is now your variable `{lead_name}` ({about}).")
        except TransferError as error:
            lines.append(f"`{name}` could not be passed on: {error}")
    return lines
