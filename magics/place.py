"""What the front end tells us: which notebook this is, which cell is running, and which are gone."""

import os
import re
from pathlib import Path
from typing import Any

ASKS = re.compile(r"^\s*%(%deerflow|deerflow\s+goal)\b|_magic\(.deerflow", re.MULTILINE)


class Place:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.kernel = getattr(shell, "kernel", None)
        named = Path(os.environ.get("JPY_SESSION_NAME", ""))
        # A kernel started from within a notebook inherits its name, but is sent no cell ids.
        self.file = (
            named.resolve() if self.cell_id and named.suffix == ".ipynb" and named.is_absolute() else None
        )
        self.folder = self.file.parent if self.file and self.file.parent.is_dir() else Path.cwd().resolve()
        self.gone: set[str] = set()  # cells that were deleted, or no longer ask anything
        self.seen = {self.cell_id} - {""}  # cells that this kernel has run
        self.source = ""  # of the running cell

    @property
    def _metadata(self) -> dict[str, Any]:
        return dict(self.kernel.get_parent().get("metadata") or {}) if self.kernel else {}

    @property
    def cell_id(self) -> str:
        return str(self._metadata.get("cellId") or "")

    @property
    def runs_once(self) -> bool:
        """As under nbclient or papermill, where nobody is there to run a cell a second time."""
        return self.kernel is not None and not self.kernel.get_parent().get("content", {}).get("allow_stdin")

    def note_cell(self, source: str) -> None:
        self.source = source
        self.gone.update(map(str, self._metadata.get("deletedCells") or ()))
        if self.cell_id:
            self.seen.add(self.cell_id)
            (self.gone.discard if ASKS.search(source) else self.gone.add)(self.cell_id)

    def last_sources(self, count: int) -> list[str]:
        """Of the cells run before this one. Magic cells of ours are in the conversation already."""
        sources = [source for source in self.shell.history_manager.input_hist_raw[1:] if source.strip()]
        return [source for source in sources if not source.lstrip().startswith(("%%deerflow", "%deerflow"))][
            -count:
        ]
