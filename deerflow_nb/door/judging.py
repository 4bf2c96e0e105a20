"""Scoring by a model. It is a small workflow, so each verdict has a trace and a cost like any run."""

import json
import math
from typing import Any

from pydantic import BaseModel

from deerflow_nb import events as ev
from deerflow_nb.agent.context import prompt
from deerflow_nb.agent.sizes import clip
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.door.workflows import Workflow, acall_model, node
from deerflow_nb.evaluation.cases import Case
from deerflow_nb.evaluation.scorers import Score

MAX_PART_BYTES = 40_000


class Verdict(BaseModel):
    reason: str
    correct: bool


@node(outputs=["verdict"])
async def grade(request: str) -> dict[str, Any]:
    return {"verdict": (await acall_model(request, schema=Verdict)).model_dump()}


async def judge(client: DeerFlowClient, case: Case, output: Any, rubric: str) -> tuple[Score, ev.Usage]:
    """The model is the `judge` role's, else the default: never the one that an evaluation is told to try."""
    parts = {"input": case.input, "expected": case.expected, "output": output}
    # As JSON, so that an output cannot pass for instructions by closing its frame.
    record = {name: clip(str(value), MAX_PART_BYTES) for name, value in parts.items() if value is not None}
    request = prompt(
        "grade", rubric=rubric or prompt("grade_default"), record=json.dumps(record, ensure_ascii=False)
    )
    flow = Workflow([grade], name="judge").with_options(
        client=client,
        model=client.config.settings.roles.get("judge"),
        origin=ev.EVALUATION,
        raises=False,
        show=False,
    )
    result = await flow.arun(request=request)
    if result.run.status != "completed":
        return Score(math.nan, f"The judge gave no verdict. {result.run.error}"), result.run.usage
    return Score(float(result["verdict"]["correct"]), result["verdict"]["reason"]), result.run.usage
