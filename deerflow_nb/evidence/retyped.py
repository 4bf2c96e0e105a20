"""Catches code that would put typed-in or made-up data in the place of a real input."""

from collections.abc import Collection

from deerflow_nb.evidence.flow import Flow
from deerflow_nb.evidence.origins import Origin, Scope


def overwritten_input(code: str, inputs: Collection[str]) -> str | None:
    """The first of `inputs` that the code binds to data of its own making, if any."""
    if not any(name in code for name in inputs):
        return None
    bound = Flow(Scope({}, inputs)).run(code).bound
    return next((name for name, origin in bound if name in inputs and _is_made_up(origin)), None)


def _is_made_up(origin: Origin) -> bool:
    has_content = bool(origin.numbers or origin.texts or origin.columns or origin.computed)
    is_data = origin.rows or (origin.table and has_content)
    return origin.is_drawn or (bool(is_data) and not origin.real)
