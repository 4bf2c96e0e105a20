from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface


def sandbox_arguments(parser: Parser) -> None:
    pass


def sandbox(surface: Surface, options: Any) -> None:
    """To be written."""
    raise NotImplementedError
