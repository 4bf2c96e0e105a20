"""A workflow as a sub-agent: its nodes run in the lead's log, under the lead's limits."""

import json
from contextlib import suppress
from typing import Any

from deerflow_nb.agent.context import RunContext
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.workflow import hints
from deerflow_nb.workflow.attempts import RunOptions
from deerflow_nb.workflow.engine import Execution
from deerflow_nb.workflow.nodes import listed
from deerflow_nb.workflow.wiring import Wiring


def how_to_ask(wiring: Wiring) -> str:
    needed = [name for name, optional in wiring.inputs.items() if not optional]
    if len(needed) == 1 and _takes_text(wiring, needed[0]):
        return f"Its prompt is its `{needed[0]}` alone"
    return f"Its prompt is a JSON object with {listed(needed)}; give a table by its name" if needed else ""


async def perform(
    wiring: Wiring, options: RunOptions, run: RunContext, agent: str, request: str
) -> dict[str, Any]:
    inputs = await _inputs(wiring, run, request)
    wiring.check(inputs)
    execution = Execution(wiring, inputs, options)
    await execution.perform(run, agent)
    if execution.error:
        raise DeerFlowError(execution.error)
    final = wiring.final(execution.outputs) or execution.outputs
    return {name: execution.outputs[name] for name in final}


def _takes_text(wiring: Wiring, name: str) -> bool:
    nodes = wiring.nodes.values()
    return all(n.options.over != name and hints.can_agree(str, n.hints.get(name, Any)) for n in nodes)


async def _inputs(wiring: Wiring, run: RunContext, request: str) -> dict[str, Any]:
    """From JSON, from the user's variables of the same names, or the request itself."""
    variables, given = run.inputs.originals, {}
    with suppress(ValueError):
        if isinstance(parsed := json.loads(request), dict) and parsed.keys() & wiring.inputs.keys():
            given = parsed
    from_json = bool(given)
    sources = {name: name for name in wiring.inputs if name in variables and name not in given}
    sources |= {name: value for name, value in given.items() if isinstance(value, str) and value in variables}
    given |= {name: run.inputs.values[source] for name, source in sources.items()}
    absent = [name for name, optional in wiring.inputs.items() if not optional and name not in given]
    texts = [name for name in absent if _takes_text(wiring, name)]
    if not from_json and texts and (len(absent) == 1 or wiring.unread):
        given[texts[0]] = request
    elif absent and not wiring.unread:
        raise UsageError(f"It lacks {listed(absent)}. {how_to_ask(wiring)}.")
    for source in sources.values():  # so that a recording is stale once it changes
        await run.read_input(source)
    return given
