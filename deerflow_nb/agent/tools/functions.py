"""The user's own Python functions as tools. They are the user's code, so they run in the user's process."""

import asyncio
import contextvars
import inspect
import re
from collections.abc import Callable
from typing import Any

from deerflow_nb import events as ev
from deerflow_nb.agent.context import AgentContext
from deerflow_nb.agent.tools.base import Job, Refused, Tool, tool
from deerflow_nb.background import on_own_thread
from deerflow_nb.data.kinds import is_data
from deerflow_nb.errors import UsageError


def function_tool(function: Callable[..., Any]) -> Tool:
    name = getattr(function, "__name__", "")
    if not callable(function) or not re.fullmatch(r"\w{1,64}", name, re.ASCII):
        raise UsageError(
            f"A tool must be a function with a plain name, not {function!r}. Define it with def."
        )

    async def call(job: Job, /, **arguments: Any) -> str:
        result, error = await on_own_thread(lambda: function(**arguments), contextvars.Context())
        if error:
            raise Refused(f"{type(error).__name__}: {error}")
        if inspect.isawaitable(result):
            result = await result
        return await hand_over(job.agent, f"{name}_result", result) if is_data(result) else str(result)

    try:
        return tool(call, like=function, concurrent=True)
    except (TypeError, NameError) as error:
        raise UsageError(f"The parameters of `{name}` must have JSON-like types: {error}") from None


async def hand_over(agent: AgentContext, wanted: str, value: object) -> str:
    """A table becomes an input of the run, so that the model computes on it and does not retype it."""
    run = agent.run
    name = free_name(wanted, {*run.inputs.values, *agent.interpreter.workspace.defined})
    run.inputs.values[name] = run.inputs.originals[name] = value
    about = await asyncio.to_thread(run.inputs.profile, name, values=run.settings.profile == "full")
    digest = await asyncio.to_thread(run.inputs.digest, name)
    run.emit(ev.InputRead(name, digest, run.inputs.summary(name), about, from_tool=True))
    await agent.interpreter.bring_in([name])
    return f"The result is in the Python variable `{name}`.\n{about}"


def free_name(wanted: str, taken: set[str]) -> str:
    candidates = (f"{wanted}_{number}" for number in range(2, len(taken) + 3))
    return wanted if wanted not in taken else next(name for name in candidates if name not in taken)
