"""`eval`: score an agent or a workflow on cases, and fail on a regression."""

import pkgutil
import runpy
from pathlib import Path
from typing import Any

from deerflow_nb.cli.parsing import Joined, Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import RunFailedError, UsageError
from deerflow_nb.views.text import printable


def evaluate_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("cases", help="a .jsonl file, or a folder with a folder of them for each scenario")
    add("--workflow", metavar="FILE.py:NAME", help="run this in place of the agent")
    add("--score", default="exact", help="exact, numeric, judge, or a function as FILE.py:NAME")
    add("--tolerance", default=0.0, help="with numeric: 0.01, or 1%%")
    add("--rubric", default="", help="with judge: what counts as correct")
    add("-o", "--output", metavar="NAME", help="score this variable or output, not the answer")
    add("-m", "--model")
    add("--baseline", metavar="PATH", help="compare with these saved scores, and fail on a regression")
    add(
        "--allowed-drop",
        type=float,
        default=0.0,
        metavar="0.05",
        help="a fall in score that is no regression",
    )
    add("--save", metavar="PATH", help="save the scores as a baseline, unless this fails")
    add("--budget", action=Joined, help="for each case")
    add("--total-budget", action=Joined, help="for all of them")
    add("--resume", action="store_true", help="keep the cases that the last go completed")


def evaluate(surface: Surface, options: Any) -> None:
    """Score an agent or a workflow on cases, and compare with a baseline."""
    from deerflow_nb.door.evaluation import NAMED_SCORERS, evaluate
    from deerflow_nb.evaluation.baseline import load

    if options.save and (saved := Path(options.save).expanduser()).exists():
        load(saved)  # only a baseline is replaced: say so before anything is spent
    given = (
        "tolerance",
        "rubric",
        "output",
        "baseline",
        "allowed_drop",
        "resume",
        "total_budget",
        "model",
        "budget",
    )
    keywords = {name: value for name in given if (value := getattr(options, name))}
    target = surface.client
    if options.workflow:
        target, keywords["client"] = _imported(surface, options.workflow), surface.client
    score = options.score if options.score in NAMED_SCORERS else _imported(surface, options.score)
    result = evaluate(options.cases, target, score=score, **keywords)
    print(printable(repr(result)))
    if result.comparison and result.comparison.regressed:
        raise RunFailedError(f"The score fell in: {', '.join(result.comparison.regressions)}.")
    if unscored := int(result["score"].isna().sum()):
        raise RunFailedError(f"{unscored:,} cases could not be scored. See the reasons above.")
    if not (result["status"] == "completed").any():
        raise RunFailedError("No case completed. See the reasons above.")
    if options.save:
        print(printable(f"Saved the baseline {result.save(options.save)}."))


def _imported(surface: Surface, written: str) -> Any:
    """A notebook's variable, `file.py:name` or `module:name`."""
    place, _, name = written.rpartition(":")
    if written in surface.variables:
        return surface.variables[written]
    try:
        return (
            runpy.run_path(str(Path(place).expanduser()))[name]
            if place.endswith(".py")
            else pkgutil.resolve_name(written)
        )
    except (ImportError, AttributeError, KeyError, OSError, ValueError) as error:
        raise UsageError(
            f"Cannot load `{written}`: {error}. Write it as file.py:name or module:name."
        ) from None
