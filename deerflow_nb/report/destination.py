"""Putting a report on disk without ever replacing someone's work."""

import json
import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import xxhash

from deerflow_nb.errors import UsageError
from deerflow_nb.store.blobs import digest_of
from deerflow_nb.store.home import Store


def _content(path: Path) -> str:
    """JupyterLab saves a notebook that was only opened or run, and neither is an edit."""
    if path.suffix == ".ipynb":
        with suppress(ValueError, LookupError, TypeError):
            sources = ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]
            return xxhash.xxh3_128_hexdigest(json.dumps(sources).encode())
    return digest_of(path)


def _require_writable(path: Path) -> None:
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if nearest != path and not nearest.is_dir():
        raise UsageError(f"Cannot write {path}: {nearest} is a file, not a folder. Choose another place.")
    if not os.access(nearest, os.W_OK):
        raise UsageError(f"Cannot write {path}: {nearest} is read-only. Choose another place.")


class Destination:
    """`owners` name the cell that exports; its own earlier, unedited export may be replaced."""

    def __init__(self, store: Store, path: Path, owners: tuple[str, ...], overwrite: bool) -> None:
        self._db, self._owners, self._overwrite = store.database, owners, overwrite
        self.path = path
        self.folder = path.with_name(f"{path.stem}_data")
        try:
            self.require_free(path)
            _require_writable(path)
            if path.suffix.lower() == ".ipynb" and self.folder.exists():
                _require_writable(self.folder / "inputs")
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None

    def _is_ours(self, path: Path) -> bool:
        rows = self._db.execute("SELECT digest, owner FROM exports WHERE path = ?", (str(path),))
        return (
            bool(rows) and bool(set(rows[0][1].split()) & set(self._owners)) and rows[0][0] == _content(path)
        )

    def require_free(self, path: Path, source: Path | None = None) -> None:
        if path.is_dir():
            raise UsageError(f"{path} is a folder. Give the name of a file.")
        if not path.exists() or self._overwrite or self._is_ours(path):
            return
        if source is None or digest_of(source) != digest_of(path):
            raise UsageError(
                f"{path} exists. Choose another name, or ask to replace it (--overwrite, overwrite=True)."
            )

    def write(self, text: str, data: Mapping[str, Path]) -> list[Path]:
        targets = {self.folder / relative: source for relative, source in data.items()}
        for target, source in targets.items():
            if not target.resolve().is_relative_to(self.folder.resolve()):
                raise UsageError(f"{target} leads outside {self.folder}. Export under another name.")
            self.require_free(target, source)
        try:
            for target, source in targets.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(text, encoding="utf-8", errors="replace")
        except OSError as error:
            raise UsageError(
                f"Cannot write {error.filename}: {error.strerror}. Choose another place."
            ) from None
        for path in (self.path, *targets):
            self.remember(path)
        return list(targets)

    def remove_other_data(self, written: Collection[Path]) -> None:
        """Unedited copies from an earlier export would otherwise be handed on with a report that left them out."""
        for path in [*self.folder.glob("inputs/*"), *self.folder.glob("uploads/**/*")]:
            rows = self._db.execute("SELECT digest FROM exports WHERE path = ?", (str(path),))
            if path not in written and rows and path.is_file() and rows[0][0] == _content(path):
                path.unlink()

    def remember(self, path: Path) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM exports WHERE path = ?", (str(path),))
            self._db.execute(
                "INSERT INTO exports VALUES (?, ?, ?)", (str(path), _content(path), " ".join(self._owners))
            )
