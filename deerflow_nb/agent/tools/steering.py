"""Tools that keep the user in the picture."""

from deerflow_nb import events as ev
from deerflow_nb.agent.context import prompt
from deerflow_nb.agent.tools.base import Job


async def write_todos(job: Job, todos: list[ev.Todo]) -> str:
    """Replace the to-do list. Only for work of many steps."""
    job.agent.run.emit(ev.TodosChanged(tuple(todos)))
    return "Noted."


async def ask_clarification(job: Job, question: str, options: list[str] | None = None) -> str:
    """Ask the user, only if a wrong guess would waste the work."""
    reply = await job.agent.run.ask(ev.Asked(job.call.id, "question", question, tuple(options or ())))
    return f"The user answered: {reply}" if reply else prompt("nobody_there")
