"""The client as a request meets it: kept to the server's root, and wary of what would start code."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config import mcp
from deerflow_nb.door.shapes import Setup, Upload, Uploaded
from deerflow_nb.errors import NotFoundError, UsageError
from deerflow_nb.server import allow_list
from deerflow_nb.server.route import PREFIX, Route

_PATHS = {"folder", "notebook", "members", "path", "files", "report", "reports", "executed"}
_VERBATIM = {"get_run_events", "get_mcp_config", "update_mcp_config"}  # others chose the keys in these


class ServedClient(DeerFlowClient):
    _origin = "api"

    def __init__(self, root: str, base_url: str, notebook: str = "", folder: str = "") -> None:
        super().__init__(folder=root)
        self._root, self._base_url = self.folder, base_url
        self._named = self._root  # the folder as Jupyter names it, which differs if it lies behind a link
        if notebook:
            path = self._path_in(notebook.lstrip("/"))
            self.notebook = path.resolve()
            self.folder, self._named = self.notebook.parent, path.parent
        elif folder:
            self._named = self._path_in(folder.lstrip("/"))
            self.folder = self._named.resolve()
        if not self.folder.is_dir():
            raise NotFoundError(f"The server has no folder for `{notebook or folder}`. Check the path.")

    def _path_in(self, given: str | Path) -> Path:
        """Text comes from a request, and starts at the root."""
        try:
            path = Path(os.path.normpath(self._root / given))
            path = self._through_link(path) if isinstance(given, Path) else path
            if not path.is_relative_to(self._root):
                raise UsageError(f"`{given}` is outside the server's root. Give a path inside it.")
            if not path.resolve().is_relative_to(self._root) and not self.server_settings.follow_links:
                raise UsageError(
                    f"`{given}` is a link out of the server's root. To allow that, set "
                    "`server: {follow_links: true}` in your own deerflow.yaml."
                )
            path.exists()
        except (ValueError, OSError, RuntimeError):
            raise UsageError("That cannot be a path. Check it.") from None
        return path

    def _through_link(self, path: Path) -> Path:
        behind = path.is_relative_to(self.folder) and not path.is_relative_to(self._root)
        return self._named / path.relative_to(self.folder) if behind else path

    def answer(self, route: Route, arguments: dict[str, Any]) -> Any:
        for name in route.paths:
            if given := arguments[name]:
                arguments[name] = (
                    self._existing(given) if isinstance(given, str) else [*map(self._existing, given)]
                )
        if target := arguments.get("deliver"):
            from deerflow_nb.channels.service import check_target

            check_target(self.config, target)
        result = getattr(self, route.method)(**arguments)
        return result if route.method in _VERBATIM else self._from_root(result)

    def _existing(self, given: str) -> Path:
        """A pattern could match through a link, so there are none."""
        if not (path := self._path_in(given)).exists():
            raise UsageError(f"There is no `{given}` under the server's root. Check the path.")
        return path

    def _from_root(self, value: Any, key: str = "") -> Any:
        """Paths as Jupyter names them, where they lie under its root."""
        if isinstance(value, dict):
            return {name: self._from_root(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._from_root(item, key) for item in value]
        if key in _PATHS and isinstance(value, str):
            path = self._through_link(Path(value))
            return path.relative_to(self._root).as_posix() if path.is_relative_to(self._root) else value
        return value

    def _upload(self, thread_id: str, path: Path) -> Upload:
        url = f"{self._base_url}{PREFIX}/threads/{quote(thread_id, '')}/artifacts/uploads/{quote(path.name)}"
        return {**super()._upload(thread_id, path), "artifact_url": url}

    def upload_files(self, thread_id: str, files: Iterable[str | Path]) -> Uploaded:
        """Every later run of the thread gets this file."""
        self.get_thread(thread_id)  # or nothing would ever list or delete it
        return super().upload_files(thread_id, files)

    def _vet_mcp_server(self, given: Any, filled: Any, saved: Any) -> None:
        allow_list.vet(given, filled, saved, self.server_settings)

    def decide_settings(self, digest: str, approve: bool) -> Setup:
        """Approve or ignore the folder's settings that /setup showed under this digest."""
        if approve:
            for path in self.mcp_files()[1:]:
                allow_list.vet_folder(mcp.server_entries(path))
        return super().decide_settings(digest, approve)

    def describe_api(self) -> dict[str, Any]:
        """This document."""
        from deerflow_nb.server.openapi import document

        return document(self._base_url)
