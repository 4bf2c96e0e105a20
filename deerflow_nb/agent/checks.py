"""What stands between a reply and the end of the run. Each check counts its own turns in the log."""

import asyncio
import re

import msgspec

from deerflow_nb import events as ev
from deerflow_nb.agent.calling import consult
from deerflow_nb.agent.compaction import transcript
from deerflow_nb.agent.context import AgentContext, RunEnded, prompt
from deerflow_nb.agent.forms import form_in
from deerflow_nb.agent.harvest import leftovers, note_shapes
from deerflow_nb.agent.limits import wrapping_up
from deerflow_nb.agent.partial import answer_of
from deerflow_nb.agent.sizes import clip
from deerflow_nb.agent.sources import claims_in
from deerflow_nb.citations.links import find_links
from deerflow_nb.conversation import conversation
from deerflow_nb.store.threads import new_id

Objection = tuple[str, str]  # what the agent is told, and why

MAX_CONTINUATIONS = 8


async def objection(agent: AgentContext) -> Objection | None:
    checks = [_cut]
    if agent.id == ev.LEAD:
        checks += (
            [_plan] if wrapping_up(agent) else [_plan, _guessed, _outputs, _form, _goal, _review, _claims]
        )
    for check in checks:
        if found := await check(agent):
            return found
    return None


async def _cut(agent: AgentContext) -> Objection | None:
    if not (agent.state.last_reply and agent.state.last_reply.cut):
        return None
    if agent.state.times_told("cut", agent.run.state.resumed) >= MAX_CONTINUATIONS:
        raise RunEnded("limit", "The reply kept reaching the model's length limit. Raise its max_tokens.")
    return prompt("cut"), "cut"


async def _plan(agent: AgentContext) -> Objection | None:
    run = agent.run
    if not run.options.plan or agent.state.times_told("plan approved"):
        return None
    plan = await run.ask(ev.Asked(new_id(), "plan", answer_of(agent.state)))
    if plan is None:
        nobody = "Nobody is here to approve the plan, so no work was done. Run it in a live notebook, or drop --plan."
        raise RunEnded("stopped", "The plan was rejected, so no work was done." if run.attended else nobody)
    plan = plan.strip() or answer_of(agent.state)
    steps = re.findall(r"^(?:\d+[.)、]|[-*] )\s*(.+)$", plan, re.MULTILINE)
    run.emit(ev.TodosChanged(tuple(map(ev.Todo, steps))))
    return prompt("plan_approved", plan=plan), "plan approved"


async def _guessed(agent: AgentContext) -> Objection | None:
    """A model without tools that was told to compute, and answered without running anything."""
    told = any(message.text.endswith(prompt("compute_first")) for message in agent.state.told("prompt"))
    if told and not agent.run.state.steps and not agent.state.times_told("guessed"):
        return prompt("guessed"), "guessed"
    return None


async def _outputs(agent: AgentContext) -> Objection | None:
    if not (wanted := agent.run.options.outputs) or agent.state.times_told("missing outputs"):
        return None
    present = {*await (await agent.interpreter.sandbox()).variables(), *agent.run.inputs.named}
    present -= leftovers(agent.run)
    missing = ", ".join(name for name in wanted if name not in present)
    return (prompt("missing_outputs", names=missing), "missing outputs") if missing else None


async def _form(agent: AgentContext) -> Objection | None:
    """The model has the last word, since it may have a reason, or the form may be none."""
    form = agent.models[0].dialect.native_tools and form_in(agent.run.state.start.prompt)
    if form and not form.is_kept_by(answer_of(agent.state)) and not agent.state.times_told("form"):
        return prompt("form_not_kept", labels=" ".join(label for label, _ in reversed(form.slots))), "form"
    return None


class _Judgement(msgspec.Struct):
    satisfied: bool
    reason: str = ""


async def _goal(agent: AgentContext) -> Objection | None:
    run = agent.run
    goal, thread = run.state.start.goal, run.store.threads.get(run.state.start.thread)
    if not goal or not thread or thread.goal != goal:  # met already, or the user has withdrawn it
        return None
    [judge, *_] = await run.models_for("judge")
    record = clip(
        transcript(conversation(run.state, run.history, agent.id)), min(24_000, judge.context_window)
    )
    reply = await consult(agent, "judge", prompt("judge"), f"Goal: {goal}\n\nRecord:\n{record}")
    try:
        verdict = msgspec.json.decode(
            reply[reply.find("{") : reply.rfind("}") + 1], type=_Judgement, strict=False
        )
    except msgspec.DecodeError:
        verdict = _Judgement(False, "The judge gave no clear verdict.")
    if verdict.satisfied:
        if (thread := run.store.threads.get(thread.id)) and thread.goal == goal:
            run.store.threads.set_goal(thread.id, "")
        run.emit(ev.Noted(f"The goal is met: {goal}"))
        return None
    rounds = [told.at for told in agent.state.told("goal", run.state.resumed)]
    stalled = len(rounds) >= 2 and not any(step.started > rounds[-2] for step in run.state.steps.values())
    if stalled or len(rounds) >= run.settings.limits.goal_rounds:
        raise RunEnded("limit", f"The goal is not met after {len(rounds) + 1} rounds. {verdict.reason}")
    return prompt("goal_unmet", goal=goal, reason=verdict.reason), "goal"


async def _review(agent: AgentContext) -> Objection | None:
    from deerflow_nb.agent.delegation import delegate

    run, revisions = agent.run, agent.state.times_told("revise")
    if not run.options.review:
        return None
    work = transcript(conversation(run.state, run.history, agent.id))
    request = prompt(
        "review",
        question=run.state.start.prompt,
        work=clip(work, min(30_000, agent.models[0].context_window)),
        draft=answer_of(agent.state),
    )
    draft = answer_of(agent.state)
    pairs = [
        f"- {draft[slice(*link.sentence)]}\n  Quote: {link.quote}" for link in find_links(draft) if link.quote
    ]
    request += ("\n\n" + prompt("review_citations", pairs=clip("\n".join(pairs), 12_000))) * bool(pairs)
    critic = await delegate(run, f"review-{revisions + 1}", "critic", "Review the draft", request)
    verdict = critic.result
    if critic.status != "completed":
        run.warn(f"The answer was not reviewed. {verdict}")
    elif re.match(r"\W*APPROVE", verdict, re.IGNORECASE):
        pass
    elif revisions < run.settings.limits.revisions:
        return prompt("revise", verdict=verdict), "revise"
    else:
        run.warn(f"After {revisions} revisions the critic still objects: {clip(verdict, 1200)}")
    return None


async def _claims(agent: AgentContext) -> Objection | None:
    from deerflow_nb.citations.checking import first_causes

    if agent.state.times_told("untraced"):
        return None
    answer = answer_of(agent.state)
    await note_shapes(agent, answer)
    claims = await asyncio.to_thread(claims_in, agent.run, answer)
    failed = first_causes(claims)
    traced = {claim.text for claim in claims if claim.supported and agent.models[0].dialect.native_tools}

    def named(number: ev.Claim) -> str:
        """Says which one is meant, if the same number is traced elsewhere in the answer."""
        before = answer[: number.start].rpartition("\n")[2][-30:]
        return f'{number.text} (in "{before}{number.text}")' if number.text in traced else number.text

    numbers = ", ".join(dict.fromkeys(named(claim) for claim in failed if claim.kind == "number"))
    links = "\n".join(f"- {claim.text[:200]}: {claim.reason}" for claim in failed if claim.kind == "citation")
    parts = [prompt("untraced", numbers=clip(numbers, 600))] * bool(numbers)
    parts += [prompt("bad_citations", citations=clip(links, 4000))] * bool(links)
    return ("\n\n".join(parts), "untraced") if parts else None
