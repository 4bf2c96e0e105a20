"""Runs a scenario's code for real, and folds what it showed into a run."""

import ast
import contextlib
import io
from typing import Any

import numpy as np
import pandas as pd
from datasets import tables

from deerflow_nb import events as ev
from deerflow_nb.data.profile import profile
from deerflow_nb.options import Options
from deerflow_nb.outputs import Displayed, Output, Printed
from deerflow_nb.state import RunState


def run_cell(code: str, namespace: dict[str, Any]) -> tuple[Output, ...]:
    statements = ast.parse(code).body
    last = statements.pop() if isinstance(statements[-1], ast.Expr) else None
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(ast.Module(statements, []), "<cell>", "exec"), namespace)
        value = eval(ast.unparse(last), namespace) if last else None
    outputs: list[Output] = [Printed("stdout", printed.getvalue())] if printed.getvalue() else []
    return (*outputs, *([] if value is None else [Displayed({"text/plain": repr(value)})]))


def run_scenario(scenario: dict[str, Any]) -> RunState:
    namespace = {"pd": pd, "np": np, **tables(scenario.get("seed", 0))}
    events: list[ev.Event] = [ev.RunStarted(thread="t", prompt=scenario["prompt"], options=Options())]
    if name := scenario.get("input"):
        frame = namespace[name]
        summary = f"DataFrame, {len(frame):,} rows × {frame.shape[1]} columns"
        events.append(ev.InputRead(name=name, digest="", summary=summary, profile=profile(name, frame)))
    for position, code in enumerate(scenario.get("steps", [])):
        call = ev.ToolCall(f"call{position}", "python", {"code": code})
        outputs = run_cell(code, namespace)
        events += [ev.StepStarted(call=call), ev.StepFinished(call=call.id, result="", outputs=outputs)]
    return RunState.fold("run", events)
