"""An agent's answer. That of a run that ended early is put together from its log, and costs nothing more."""

import re

from deerflow_nb import events as ev
from deerflow_nb.agent.sizes import clip
from deerflow_nb.state import Agent, RunState

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


def answer_of(agent: Agent) -> str:
    """The last reply, joined to those before it that the length limit cut."""
    parts: list[str] = []
    for message in reversed(agent.messages):
        if isinstance(message, ev.Replied):
            if message.calls or (parts and not message.cut):
                break
            parts.insert(0, message.text)
    return _THINKING.sub("", "".join(parts)).strip()


def partial_answer(state: RunState, status: ev.Ending) -> tuple[str, str]:
    """What the lead last wrote, and an account of what is done and undone."""
    lead = state.lead
    written = lead.draft or answer_of(lead) or (lead.last_reply.text if lead.last_reply else "")
    written = written.partition("```")[0].strip()
    if not (state.steps or state.todos or (written and status == "limit")):
        begun = status == "limit" or state.usage.total_tokens
        return written, "**Undone:** all of it." if begun and not written else ""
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
    undone += [f"The goal: {state.start.goal}"] * bool(state.start.goal)
    parts.append("**Undone**\n" + "\n".join(f"- {item}" for item in [*undone, "The final answer"]))
    return written, "\n\n".join(parts)


def _quoted(text: str) -> str:
    return "\n" + "\n".join(f"    {line}" for line in clip(text, 1500).splitlines())
