"""A model too small for tools cannot keep a form as it answers, so it fills it in a request of its own."""

import asyncio

from deerflow_nb import events as ev
from deerflow_nb.agent.calling import consult
from deerflow_nb.agent.context import AgentContext, RunEnded, examples, prompt
from deerflow_nb.agent.forms import form_in
from deerflow_nb.agent.sizes import clip
from deerflow_nb.agent.sources import claims_in
from deerflow_nb.errors import ModelError

MAX_MATERIAL_BYTES = 3000
MAX_RESULT_LINES = 12  # a longer output is a look at the data, not a result


async def answered_by_output(agent: AgentContext) -> bool:
    """Whether the step just run fills the form. Another turn would only spoil it."""
    run, last = agent.run, agent.state.messages[-1]
    if agent.models[0].dialect.native_tools or agent is not run.lead or not isinstance(last, ev.StepFinished):
        return False
    has_more_to_meet = run.options.outputs or run.options.review or run.state.start.goal
    if has_more_to_meet or last.failure or not last.outputs or last.result.count("\n") >= MAX_RESULT_LINES:
        return False
    if not (filled := await in_its_form(agent, "")):
        return False
    return all(claim.supported for claim in await asyncio.to_thread(claims_in, run, filled))


async def in_its_form(lead: AgentContext, draft: str) -> str:
    """The draft stands if it keeps the form, has no computed result behind it, or cannot be improved."""
    run = lead.run
    if lead.models[0].dialect.native_tools or not (form := form_in(run.state.start.prompt)):
        return draft
    done = [step.end for step in run.state.steps.values() if step.end and step.succeeded and step.end.outputs]
    if not done or form.is_kept_by(draft):
        return draft
    request = f"Output:\n{clip(done[-1].result, MAX_MATERIAL_BYTES)}\n\nForm:\n{form.text}"
    try:
        filled = (await consult(lead, "form", prompt("fill"), request, examples("fill_examples"))).strip()
    except (RunEnded, ModelError):
        return draft
    return filled if form.is_kept_by(filled) else draft
