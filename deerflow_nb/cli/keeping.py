"""A terminal has no cell to show a figure or hold a variable, so they become files beside the deliverables."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deerflow_nb.door.results import folder_of
from deerflow_nb.run import Run
from deerflow_nb.views.text import as_text, one_line

MAX_VALUE_CHARS = 200


def keep(run: Run, width: int | None) -> tuple[list[Path], list[str]]:
    """The files, and a line for each value too small to need one. `width` is where the screen cuts tables."""
    folder, paths, values = folder_of(run.state, run.folder), [], []
    for name, content in (*_shown(run, width), *_returned(run)):
        if isinstance(content, str):
            values.append(f"{name} = {content}")
            continue
        path = folder / re.sub(r"^\.+|[^\w.-]", "_", name)
        # As with deliverables, a copy that the user has changed is left alone.
        while path.is_symlink() or (path.exists() and path.read_bytes() != content):
            path = path.with_stem(f"{path.stem}-new")
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        paths.append(path)
    return paths, values


def _shown(run: Run, width: int | None) -> Iterator[tuple[str, bytes]]:
    from deerflow_nb.markup.bundles import output_html

    figures = iter(enumerate(run.figures, 1))
    for index, (_, output) in enumerate(run.state.shown, 1):
        plain = as_text(output)
        if output.is_figure:
            number, figure = next(figures)
            chart = next(
                (spec for spec in figure._repr_mimebundle_().values() if isinstance(spec, dict)), None
            )
            if figure.png:
                yield f"figure-{number}.png", figure.png
            elif chart:
                yield f"figure-{number}.json", json.dumps(chart).encode()
            else:
                yield f"figure-{number}.html", _page(output_html(output))
        elif not plain or (width and output.digest and max(map(len, plain.splitlines())) > width):
            yield f"table-{index}.html", _page(output_html(output))


def _page(html: str) -> bytes:
    return f'<!doctype html><meta charset="utf-8">{html}'.encode(errors="replace")


def _returned(run: Run) -> Iterator[tuple[str, bytes | str]]:
    for name, returned in run.state.variables.items():
        if not returned.blob:  # an input, unchanged
            continue
        value = run.variables[name]
        if (table := _table(value)) is not None:
            labelled = any(table.index.names) or table.index.dtype.kind != "i"
            yield f"{name}.csv", table.to_csv(index=labelled).encode(errors="replace")
        elif len(short := one_line(str(value))) <= MAX_VALUE_CHARS and "..." not in short:
            yield name, short
        elif isinstance(value, str):
            yield f"{name}.txt", value.encode(errors="replace")
        else:
            try:
                yield f"{name}.json", json.dumps(value, indent=1, default=_plain).encode()
            except TypeError:  # keys that JSON does not have
                yield f"{name}.txt", str(value).encode(errors="replace")


def _table(value: Any) -> Any:
    import numpy as np
    import pandas as pd

    value = value.to_pandas() if hasattr(type(value), "to_pandas") else value
    if isinstance(value, np.ndarray) and value.ndim in (1, 2):
        return pd.DataFrame(value)
    return value if isinstance(value, pd.DataFrame | pd.Series) else None


def _plain(value: Any) -> Any:
    if hasattr(value, "to_json"):
        return json.loads(value.to_json(date_format="iso"))
    return value.tolist() if hasattr(value, "tolist") else str(value)
