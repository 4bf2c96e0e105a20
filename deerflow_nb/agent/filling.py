"""Putting an answer into the form that its question gave, in a request that has nothing else to do."""

from deerflow_nb.agent.calling import consult
from deerflow_nb.agent.context import AgentContext, RunEnded, examples, prompt
from deerflow_nb.agent.forms import form_in
from deerflow_nb.agent.sizes import clip
from deerflow_nb.errors import ModelError

MAX_MATERIAL_BYTES = 3000


async def in_its_form(lead: AgentContext, draft: str) -> str:
    """The draft stands if it keeps the form, has no computed result behind it, or cannot be improved."""
    run, form = lead.run, form_in(lead.run.state.start.prompt)
    done = [step.end for step in run.state.steps.values() if step.end and step.succeeded and step.end.outputs]
    if not form or not done or form.is_kept_by(draft):
        return draft
    # A model too small for tools copies numbers more surely from the output than from its own prose.
    material = draft if lead.models[0].dialect.native_tools else done[-1].result
    request = f"Output:\n{clip(material, MAX_MATERIAL_BYTES)}\n\nForm:\n{form.text}"
    try:
        filled = (await consult(lead, "form", prompt("fill"), request, examples("fill_examples"))).strip()
    except (RunEnded, ModelError):
        return draft
    return filled if form.is_kept_by(filled) else draft
