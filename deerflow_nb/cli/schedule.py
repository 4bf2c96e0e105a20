from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface


def schedule_arguments(parser: Parser) -> None:
    pass


def schedule(surface: Surface, options: Any) -> None:
    """To be written."""
    raise NotImplementedError
