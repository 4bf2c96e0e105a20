"""What a run hands back, as objects for the notebook."""

import base64
import io
import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from deerflow_nb.citations.references import references_of
from deerflow_nb.errors import UsageError
from deerflow_nb.files.kinds import kind_of
from deerflow_nb.outputs import Displayed
from deerflow_nb.state import RunState
from deerflow_nb.store.blobs import Blobs, digest_of

DELIVERY_FOLDER = "deerflow_outputs"


@dataclass(frozen=True)
class Source:
    url: str
    title: str


@dataclass(frozen=True, repr=False)
class Figure:
    code: str
    _output: Displayed

    @property
    def png(self) -> bytes:
        """Empty for a Plotly or Altair chart, unless kaleido or vl-convert-python is installed."""
        return base64.b64decode(self._output.data.get("image/png", ""))

    def savefig(self, path: str | Path) -> Path:
        """A picture in the format that the suffix names, or a chart's JSON for `.json`."""
        path = Path(path).expanduser()
        chart = next((spec for spec in self._repr_mimebundle_().values() if isinstance(spec, dict)), None)
        if chart and path.suffix == ".json":
            path.write_text(json.dumps(chart), encoding="utf-8")
        elif not self.png:
            raise UsageError(
                "This chart has no picture. Save it as .json, or install kaleido or vl-convert-python."
            )
        elif path.suffix.lower() == ".png":
            path.write_bytes(self.png)
        else:
            from matplotlib import image

            image.imsave(path, image.imread(io.BytesIO(self.png), format="png"))
        return path

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        from deerflow_nb.markup.bundles import safe_bundle

        return safe_bundle(self._output.data)

    def __repr__(self) -> str:
        return "<Figure>"


def sources_of(state: RunState, history: Sequence[RunState]) -> list[Source]:
    """What was read or cited, less any source that was cited only wrongly."""
    from deerflow_nb.citations.links import find_links
    from deerflow_nb.web.allowed import canonical

    cited = {item.url: item.title for item in references_of(state, history)}
    failed = {claim.start for claim in (state.end.claims if state.end else ()) if not claim.supported}
    miscited = (
        {canonical(link.url) for link in find_links(state.answer) if link.start in failed}
        if failed
        else set()
    )
    read = {f"uploads/{name}": name for name in state.user_files if kind_of(name) != "document"}
    read |= {url: source.title for url, source in list(state.sources.items())}
    return [
        Source(url, title)
        for url, title in (cited | read).items()
        if url in cited or canonical(url) not in miscited
    ]


def folder_of(state: RunState, folder: Path) -> Path:
    words = "-".join(re.findall(r"[^\W_]+", state.start.prompt.lower())[:5])[:40]
    return folder / DELIVERY_FOLDER / f"{words or 'run'}-{state.id[:6]}"


def deliver(state: RunState, blobs: Blobs, folder: Path) -> list[Path]:
    """Copy the deliverables beside the notebook. Each run has a folder, and an edited copy is left alone."""
    own, paths = folder_of(state, folder), []
    for file in state.files.values():
        # The names come from the sandbox, or from someone else's recording.
        parts = [
            re.sub(r"^\.+|[\\:\x00-\x1f]", "_", part)
            for part in PurePosixPath(file.name).parts
            if part != "/"
        ]
        target = own.joinpath(*parts or ["file"])
        if target.is_file() and digest_of(target) != file.blob:
            target = target.with_stem(f"{target.stem}-{file.blob[:6]}")
        if not target.exists() and not target.is_symlink():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(blobs.path(file.blob), target)
        paths.append(target)
    return paths
