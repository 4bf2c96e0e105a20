"""One run from start to end. However it ends, the log says how, and what was done is kept."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

from deerflow_nb import events as ev
from deerflow_nb.agent import briefing, harvest, reading, remembering, sources
from deerflow_nb.agent.context import AgentContext, RunContext, RunEnded, prompt
from deerflow_nb.agent.interpreter import Interpreter
from deerflow_nb.agent.limits import require_prices, wrapping_up
from deerflow_nb.agent.partial import answer_of, partial_answer
from deerflow_nb.agent.team import LEAD_ONLY
from deerflow_nb.agent.tools.media import media_tools
from deerflow_nb.agent.tools.remote import remote_tools
from deerflow_nb.agent.tools.skills import skill_tools
from deerflow_nb.errors import DeerFlowError
from deerflow_nb.loading import without_collecting
from deerflow_nb.method import workspace as workspaces
from deerflow_nb.method.attachments import Attachment

MAX_SKILL_PROBLEMS = 3  # `skills` lists them all
SALVAGE_SECONDS = 0.3  # Stop has a second in all

Work = Callable[[AgentContext], Awaitable[str]]


async def execute(run: RunContext, attachments: Sequence[Attachment], work: Work) -> None:
    start = run.state.start
    private = workspaces.private_folders(Path(start.folder), run.store)
    workspace = await workspaces.take(run.store, start.thread, run.settings.sandbox, private)
    instructions = prompt("lead", rules=prompt("rules"))
    run.lead = lead = AgentContext(run, ev.LEAD, [], instructions, Interpreter(run, workspace, ev.LEAD))
    try:
        ending = await _finished(lead, attachments, work)
    except (Exception, asyncio.CancelledError) as error:
        ending = await _ended_early(lead, error)
    try:
        with suppress(asyncio.CancelledError):  # too late to stop
            await lead.interpreter.abandon()
        run.emit(ending)
    finally:
        await asyncio.shield(workspaces.give_back(workspace))


async def _finished(lead: AgentContext, attachments: Sequence[Attachment], work: Work) -> ev.RunFinished:
    run, budget = lead.run, lead.run.options.budget
    try:
        async with asyncio.timeout(budget.seconds if budget else None) as clock:
            await reading.store_attachments(run, attachments)
            answer = await work(lead)
    except TimeoutError:
        if not (budget and clock.expired()):
            raise
        raise RunEnded("limit", f"Stopped at the budget of {budget.seconds:g} s.") from None
    await harvest.note_shapes(lead, answer)
    missing = await harvest.collect_variables(lead, answer)
    await harvest.collect_files(lead)
    await harvest.fingerprint(lead)
    read_a_page = any("://" in url for url in run.state.sources)
    if run.state.searches and not read_a_page and not any(search.urls for search in run.state.searches):
        answer += "\n\n*The web searches found nothing, so they add no source to this answer.*"
    claims = await asyncio.to_thread(sources.claims_in, run, answer)
    if wrapping_up(lead):
        error = "Wrapped up early, near the budget. To go further, `resume` with a larger --budget."
        return ev.RunFinished("limit", answer, error, claims)
    if missing:
        names = ", ".join(f"`{name}`" for name in missing)
        error = f"The run did not give back {names}. Say in the question what that should hold."
        return ev.RunFinished("failed", answer, error, claims)
    if not run.state.reused:
        await remembering.note(run, run.log.secrets.hide(answer))
    return ev.RunFinished("completed", answer, claims=claims)


async def _ended_early(lead: AgentContext, error: BaseException) -> ev.RunFinished:
    status: ev.Ending = "failed"
    if isinstance(error, asyncio.CancelledError):
        status, reason = "stopped", "Stopped. What was done is kept."
    elif isinstance(error, RunEnded):
        status, reason = error.status, str(error)
    elif isinstance(error, DeerFlowError):
        reason = str(error)
    else:
        reason = f"An unexpected {type(error).__name__} ended the run: {error}"
    run = lead.run
    if lead.interpreter.ready and lead.interpreter.workspace.running:
        with suppress(Exception, asyncio.CancelledError):
            async with asyncio.timeout(SALVAGE_SECONDS if status == "stopped" else 60):
                await harvest.collect_files(lead)
                await harvest.collect_variables(lead, "", finished=False)
    written, account = partial_answer(run.state, status)
    claims = sources.claims_in(run, written)
    return ev.RunFinished(status, "\n\n".join(filter(None, [written, account])), reason, claims)


async def answer_question(lead: AgentContext) -> str:
    """The usual work: the agent loop."""
    run = lead.run
    lead.models = await run.models_for(ev.LEAD)
    await require_prices(lead)
    await asyncio.to_thread(load_agent)
    # Only now: in a new process it would slow the imports. Hundreds of plain prompts need no sandbox each.
    if run.inputs.values or run.state.start.origin not in (ev.BATCH, ev.EVALUATION):
        lead.interpreter.prepare()
    from deerflow_nb.agent import delegation, filling, graph

    await _equip(run)
    delegating = {"task": delegation.task_tool(run.team)} if run.options.delegate else {}
    lead.tools = run.team.tools | LEAD_ONLY | delegating
    if not lead.state.told("prompt"):
        recalled, question = await asyncio.gather(remembering.recall(lead), briefing.for_lead(run))
        for event in (*recalled, question):
            run.emit(event)
    unread = [
        step
        for step in run.state.steps.values()
        if lead.state.last_reply and step.call in lead.state.last_reply.calls
    ]
    if failed := [
        step.label for step in unread if step.call.name == "task" and step.end and step.end.failure
    ]:
        lead.tell(prompt("retry_tasks", tasks="; ".join(failed)), "resumed")
    await graph.work(lead)
    return await filling.in_its_form(lead, answer_of(lead.state))


async def _equip(run: RunContext) -> None:
    """Add the tools that depend on this run's options and settings."""
    tools = run.team.tools
    if run.options.web is False:
        del tools["web_search"], tools["web_fetch"]
    tools |= {tool.name: tool for tool in (*skill_tools(run), *media_tools(run))}
    tools |= {tool.name: tool for tool in await remote_tools(run, [*tools, *LEAD_ONLY, "task"])}
    for problem in run.team.skills.problems[:MAX_SKILL_PROBLEMS]:
        run.warn(problem)


@without_collecting()
def load_agent() -> None:
    """The slow imports, for another thread to do."""
    import deerflow_nb.agent.delegation
    import deerflow_nb.models.chat  # noqa: F401
