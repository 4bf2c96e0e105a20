"""What the client's methods have in common."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, cast

from deerflow_nb.config.load import Config
from deerflow_nb.errors import UsageError
from deerflow_nb.store.home import Store

if TYPE_CHECKING:
    from deerflow_nb.client import DeerFlowClient

MAX_PAGE, MAX_OFFSET = 500, 10_000_000


class ClientPart(ABC):
    """The HTTP API's client overrides `_path_in`, to keep to the server's root."""

    folder: Path
    notebook: Path | None

    @property
    @abstractmethod
    def config(self) -> Config: ...

    @property
    @abstractmethod
    def store(self) -> Store: ...

    @property
    def _client(self) -> "DeerFlowClient":
        return cast("DeerFlowClient", self)

    def _path_in(self, given: str | Path) -> Path:
        return self.folder / Path(given).expanduser()


def check_page(limit: int, offset: int) -> None:
    if not (1 <= limit <= MAX_PAGE and 0 <= offset <= MAX_OFFSET):
        raise UsageError(f"`limit` goes from 1 to {MAX_PAGE}, and `offset` from 0 to {MAX_OFFSET:,}.")
