"""`%deerflow`: the command line's verbs, on this notebook's thread."""

from deerflow_nb.cli import verbs
from deerflow_nb.cli.parsing import split

from .cell import PARSER
from .notebook import Notebook


def run_line(notebook: Notebook, line: str) -> None:
    words = split(line)
    verbs.dispatch(notebook, "%deerflow", words)
    if words in ([], ["help"]):
        print(PARSER.format_help())
