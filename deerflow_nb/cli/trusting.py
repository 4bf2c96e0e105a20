"""The question that comes before a folder's own settings are used."""

from collections.abc import Callable

from deerflow_nb.config import trust
from deerflow_nb.events import Asked


def ask_about(request: trust.Request, ask: Callable[[Asked], str | None]) -> None:
    listed = "\n".join(f"    {line}" for line in request.lines)
    question = (
        f"The settings in `{request.folder}` can send your data elsewhere, run code or lift limits. "
        f"Approve them only if you trust this folder; refuse to go on without them.\n\n{listed}"
    )
    approved = ask(Asked("trust", "approval", question)) is not None
    trust.decide(request, trust.APPROVED if approved else trust.IGNORED)
