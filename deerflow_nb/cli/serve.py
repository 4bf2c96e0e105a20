from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface


def serve_arguments(parser: Parser) -> None:
    pass


def serve(surface: Surface, options: Any) -> None:
    """To be written."""
    raise NotImplementedError
