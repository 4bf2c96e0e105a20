"""MIME bundles for tables and charts, where IPython's own would not do."""

import contextlib
import importlib
import importlib.util
import sys
from typing import Any

from deerflow_nb.sandbox.frames import Message
from deerflow_nb.sandbox.worker import figures
from deerflow_nb.sandbox.worker.variables import digest_of

DIGEST = "application/x-deerflow-digest"  # travels in the bundle as far as `Displays.show`
PLOTLY = "application/vnd.plotly.v1+json"


def is_a(value: object, module: str, *classes: str) -> bool:
    """`isinstance` that never imports a library."""
    library = sys.modules.get(module)
    return isinstance(value, tuple(getattr(library, name) for name in classes if hasattr(library, name)))


def chart(value: Any) -> Message | None:
    if is_a(value, "matplotlib.figure", "Figure"):
        return figures.bundle(value)
    if is_a(value, "altair", "TopLevelMixin"):
        return _altair(value)
    return None


def table_extras(value: Any) -> Message:
    if is_a(value, "pandas.io.formats.style", "Styler"):  # its own text is only an address
        with contextlib.suppress(Exception):
            return {"text/plain": value.to_string(delimiter="  ", max_rows=60, max_columns=30).rstrip()}
    if not any(is_a(value, library, "DataFrame", "Series") for library in ("pandas", "polars")):
        return {}
    extras = {}
    with contextlib.suppress(Exception):  # the table is worth showing without them
        if is_a(value, "pandas", "Series"):
            extras["text/html"] = value.to_frame("" if value.name is None else value.name)._repr_html_()
        extras[DIGEST] = digest_of(value)
    return {mime: content for mime, content in extras.items() if content}


def completed(bundle: Message) -> Message:
    """Plotly publishes bare JSON. Add something for readers that cannot run it."""
    if PLOTLY not in bundle:
        return bundle
    extras: Message = {"text/plain": "<Plotly figure>"}
    if importlib.util.find_spec("kaleido"):
        with contextlib.suppress(Exception):  # kaleido also needs a browser
            figure = {key: bundle[PLOTLY].get(key) for key in ("data", "layout")}
            extras["image/png"] = importlib.import_module("plotly.io").to_image(figure, format="png")
    return extras | bundle


def _altair(value: Any) -> Message:
    altair = sys.modules["altair"]
    specification = value.to_dict()
    with altair.renderers.enable("mimetype"):
        bundle: Message = altair.renderers.get()(specification)[0]
    bundle["text/plain"] = "<Altair chart>"
    if importlib.util.find_spec("vl_convert"):
        with contextlib.suppress(Exception):
            bundle["image/png"] = importlib.import_module("vl_convert").vegalite_to_png(specification)
    return bundle
