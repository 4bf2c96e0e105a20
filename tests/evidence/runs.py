"""Builds runs for the tracing tests."""

from itertools import count

from deerflow_nb import events as ev
from deerflow_nb.evidence.tracing import trace_numbers
from deerflow_nb.options import Options
from deerflow_nb.outputs import Printed
from deerflow_nb.state import RunState

_ids = count()
SALES = ev.InputRead(name="sales", digest="", summary="DataFrame", profile="region: str\nrevenue: float64")


def tool(name, result="", *, outputs=(), failure=None, agent=ev.LEAD, id=None, **arguments):
    call = ev.ToolCall(id or f"call{next(_ids)}", name, arguments)
    return [
        ev.StepStarted(call=call, agent=agent),
        ev.StepFinished(call=call.id, result=result, outputs=outputs, failure=failure, agent=agent),
    ]


def python(code, printed="", **details):
    return tool("python", printed, outputs=(Printed("stdout", printed),), code=code, **details)


def bash(command, printed=""):
    return tool("bash", printed, outputs=(Printed("stdout", printed),), command=command)


def shows(printed, **details):
    return python("print(result)", printed, **details)


def run(*parts, prompt="Look at the data.", id="now", cells=()):
    events = [event for part in parts for event in (part if isinstance(part, list) else [part])]
    return RunState.fold(
        id, [ev.RunStarted(thread="t", prompt=prompt, options=Options(cells=cells)), *events]
    )


def marked(answer, *parts, **details):
    claims = trace_numbers(answer, run(*parts, **details), ())
    assert claims
    return [claim.text for claim in claims if not claim.supported]
