"""The options of one question, declared once for `%%deerflow` and `deerflow-nb`."""

from argparse import Namespace
from typing import Any

from deerflow_nb.cli.parsing import Joined, Parser

_PASSED_ON = ("model", "plan", "review", "web", "network", "budget", "fresh", "reuse_code")


def add_question_options(parser: Parser) -> None:
    """Those that a scheduled question has too."""
    add = parser.add_argument
    add("-f", "--file", action="append", default=[], metavar="PATH", help="attach a file, folder or glob")
    add("-m", "--model", help="the model for this question")
    add("--web", action="store_true", default=None, help="use the web tools without asking")
    add("--no-web", action="store_false", dest="web", help="do not use the web tools")
    add("--network", action="store_true", help="let sandbox code reach the network")


def add_run_options(parser: Parser) -> None:
    add = parser.add_argument
    add_question_options(parser)
    add("-o", "--output", action="append", default=[], metavar="X,Y", help="these variables must come back")
    add("--plan", action="store_true", help="approve a plan before any work")
    add("--review", action="store_true", help="have the critic check the draft")
    add("--fresh", action="store_true", help="use no recording and no cached page")
    add("--reuse-code", action="store_true", help="run the recorded code on today's data, with no model")
    add("--budget", action=Joined, help="stop there: 0.50usd, 50000tokens or 5min")
    add("--export", metavar="PATH", help="write the report when the run ends")
    add("--overwrite", action="store_true", help="let --export replace a file")


def run_keywords(options: Namespace) -> dict[str, Any]:
    """For `DeerFlowClient.start`."""
    passed = {name: getattr(options, name) for name in _PASSED_ON}
    return passed | {"files": options.file, "outputs": names(options.output)}


def names(values: list[str]) -> list[str]:
    return [name.strip() for value in values for name in value.replace("，", ",").split(",") if name.strip()]
