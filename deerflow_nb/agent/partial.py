"""The answer of a run that ended early, put together from its log, so that it costs nothing more."""

from deerflow_nb.agent.sizes import clip
from deerflow_nb.state import RunState


def partial_answer(state: RunState) -> tuple[str, str]:
    """What the lead last wrote, and an account of what is done and undone."""
    lead = state.lead
    written = (lead.draft or (lead.last_reply.text if lead.last_reply else "")).partition("```")[0].strip()
    if not state.steps and not state.todos:
        return written, "" if written or not state.usage.total_tokens else "**Undone:** all of it."
    parts = []
    if done := [f"- {todo.content}" for todo in state.todos if todo.status == "completed"]:
        parts.append("**Done**\n" + "\n".join(done))
    for agent in state.subagents:
        if agent.status == "completed":
            parts.append(f"**From the {agent.kind}, unchecked**\n{_quoted(agent.result)}")
    results = [
        step.end.result for step in state.steps.values() if step.end and step.succeeded and step.ran_code
    ]
    if results:
        parts.append(f"**The last result**\n{_quoted(results[-1])}")
    undone = [todo.content for todo in state.todos if todo.status != "completed"]
    undone += [agent.label for agent in state.subagents if agent.status != "completed"]
    parts.append("**Undone**\n" + "\n".join(f"- {item}" for item in [*undone, "The final answer"]))
    return written, "\n\n".join(parts)


def _quoted(text: str) -> str:
    return "\n" + "\n".join(f"    {line}" for line in clip(text, 1500).splitlines())
