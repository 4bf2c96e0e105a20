"""A lone attached table is `df` from the start: its checked call goes in front of the first code that needs it."""

import re

from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.agent.context import RunContext
from deerflow_nb.files.kinds import kind_of
from deerflow_nb.method.names import analyse
from deerflow_nb.method.script import script_of

NAME = "df"
_USED = re.compile(rf"\b{NAME}\b")
_CHECKED = re.compile(rf"Read it with this checked call:\n({NAME} = .*)\n")


def lone_table(run: RunContext) -> re.Match[str] | None:
    """None if there are several, or the name means something else."""
    tables = [file for file in run.state.user_files.values() if kind_of(file.name) == "table"]
    if len(tables) != 1 or NAME in run.inputs.values:
        return None
    states = [*run.history, run.state]
    # Code can bind a name in ways that reading it does not show, as under %%time.
    if any(_USED.search(step.code) for state in states for step in state.steps.values() if step.succeeded):
        return None
    if any(NAME in cell.names.binds for cell in script_of(states)):
        return None
    return _CHECKED.match(tables[0].profile)


def with_table_loaded(run: RunContext, agent: str, call: ev.ToolCall) -> ev.ToolCall:
    """The step itself is changed, so the card, a replay and the report all have the whole code."""
    code = call.arguments.get("code")
    if agent != ev.LEAD or call.name != "python" or not isinstance(code, str) or code.startswith("%%"):
        return call
    if run.state.user_files and NAME in analyse(code).reads and (table := lone_table(run)):
        return replace(call, arguments=call.arguments | {"code": f"{table[1]}\n{code}"})
    return call
