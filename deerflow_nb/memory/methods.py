"""The memory methods of DeerFlow's client. Each returns the memory in DeerFlow's exchange shape."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import msgspec

from deerflow_nb.config.load import Config
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import UsageError
from deerflow_nb.memory.facts import USER, Fact, known_category
from deerflow_nb.memory.shape import MemoryData

if TYPE_CHECKING:
    from deerflow_nb.memory.keeper import Memory
    from deerflow_nb.store.home import Store

Json = dict[str, Any]


class MemoryMethods(ABC):
    folder: Path
    person: str

    @property
    @abstractmethod
    def config(self) -> Config: ...

    @property
    @abstractmethod
    def store(self) -> "Store": ...

    @property
    def memory(self) -> "Memory":
        from deerflow_nb.memory.keeper import Memory

        config = self.config
        return Memory(
            self.store, config.settings.memory, self._forget_in_logs, self.person, Secrets.of(config).hide
        )

    def _forget_in_logs(self, texts: Sequence[str] | None) -> None:  # noqa: B027
        """Runs keep what they recalled, and that must go too."""

    @property
    @abstractmethod
    def memory_project(self) -> str:
        """The project whose facts this client sees, beside the user's own."""

    def get_memory(self) -> MemoryData:
        from deerflow_nb.memory.exchange import exported

        return cast(MemoryData, exported(self.memory.view(self.memory_project)))

    export_memory = reload_memory = get_memory

    def import_memory(
        self, memory_data: Mapping[str, Any] | str | Path, *, project_only: bool = False
    ) -> MemoryData:
        """Merge in an export, or DeerFlow's own files when given a path."""
        from deerflow_nb.memory.exchange import imported, read_path

        if isinstance(memory_data, str | Path):
            memory_data = read_path(self.folder / Path(memory_data).expanduser())
        self.memory.add(*imported(memory_data, self.memory_project, project_only))
        return self.get_memory()

    def clear_memory(self) -> MemoryData:
        """Forget everything, in every project."""
        self.memory.clear()
        return self.get_memory()

    def create_memory_fact(
        self, content: str, category: str = "context", confidence: float = 0.5, *, project_only: bool = False
    ) -> MemoryData:
        project = self.memory_project if project_only else USER
        self.memory.add([Fact(_text(content), known_category(category), confidence, project)])
        return self.get_memory()

    def update_memory_fact(
        self,
        fact_id: str,
        content: str | None = None,
        category: str | None = None,
        confidence: float | None = None,
    ) -> MemoryData:
        given = {
            "content": None if content is None else _text(content),
            "category": None if category is None else known_category(category),
            "confidence": confidence,
        }
        self.memory.edit(fact_id, self.memory_project, **{k: v for k, v in given.items() if v is not None})
        return self.get_memory()

    def delete_memory_fact(self, fact_id: str) -> MemoryData:
        self.memory.forget([fact_id], self.memory_project)
        return self.get_memory()

    def get_memory_config(self) -> Json:
        memory = self.memory
        return msgspec.structs.asdict(memory.config) | {"enabled": memory.is_on()}

    def get_memory_status(self) -> Json:
        return {"config": self.get_memory_config(), "data": self.get_memory()}


def _text(content: object) -> str:
    if not isinstance(content, str):
        raise UsageError(f"A fact is a string, not {type(content).__name__}.")
    return content
