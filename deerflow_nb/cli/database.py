from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface


def database_arguments(parser: Parser) -> None:
    pass


def database(surface: Surface, options: Any) -> None:
    """To be written."""
    raise NotImplementedError
