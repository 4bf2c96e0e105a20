"""Outputs from the sandbox, with everything that could run script or load from the network taken out."""

import base64
import re
from html import escape
from typing import Any

import nh3

from deerflow_nb.markup.prose import prose_html, safe_markdown
from deerflow_nb.outputs import Output, Printed

NO_MATHS = "mathjax_ignore tex2jax_ignore"  # so that two prices in a table stay prices
RASTER = ("image/png", "image/jpeg")
CHART = re.compile(r"application/vnd\.(plotly\.v1|vegalite\.v[\d.]+|vega\.v\d+)[+.]json")
_INLINE_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,")
_REMOTE_KEYS = {"url", "href", "loader", "embedOptions", "usermeta", "topojsonURL", "config", "mapbox", "map"}
_FETCHING_TRACES = re.compile(r".*(map|mapbox|geo|choropleth)")
_TAGS = nh3.ALLOWED_TAGS - {"map", "area"}


def safe_html(html: str) -> str:
    def keep(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return value if _INLINE_IMAGE.match(value) else None
        return None if attribute == "href" and not re.match(r"https?://", value) else value

    cleaned = nh3.clean(html, tags=_TAGS, attribute_filter=keep, url_schemes={"http", "https", "data"})
    return f'<div class="{NO_MATHS}">{cleaned}</div>'


def safe_bundle(data: dict[str, Any]) -> dict[str, Any]:
    texts = {kind: value for kind, value in data.items() if isinstance(value, str)}
    bundle: dict[str, Any] = {"text/plain": texts.get("text/plain", "")}
    bundle |= {
        kind: texts[kind] for kind in RASTER if re.fullmatch(r"[\w+/=\s]+", texts.get(kind, ""), re.ASCII)
    }
    charts = {kind: spec for kind, spec in data.items() if CHART.fullmatch(kind) and isinstance(spec, dict)}
    if charts:
        # Altair 6's own type fails nbformat's validation, and JupyterLab does not list it.
        return bundle | {
            re.sub(r"\.v\d+\.json$", ".v5+json", kind): _offline(spec) for kind, spec in charts.items()
        }
    if len(bundle) > 1:
        return bundle
    if svg := texts.get("image/svg+xml"):  # inside <img>, an SVG can neither run nor fetch
        encoded = base64.b64encode(svg.encode()).decode()
        return bundle | {"text/html": f'<img alt="Figure" src="data:image/svg+xml;base64,{encoded}">'}
    if "text/html" in texts:
        return bundle | {"text/html": safe_html(texts["text/html"])}
    if "text/markdown" in texts:
        return bundle | {"text/markdown": safe_markdown(texts["text/markdown"])}
    return bundle


def _offline(spec: dict[str, Any]) -> dict[str, Any]:
    """Rows of data stay as they are: a column may well be called `url`."""

    def cleaned(value: Any, key: str = "") -> Any:
        if key in ("datasets", "values") and not isinstance(value, str):
            return value
        if isinstance(value, list):
            maps = (isinstance(v, dict) and _FETCHING_TRACES.fullmatch(str(v.get("type"))) for v in value)
            return [cleaned(item) for item, is_map in zip(value, maps, strict=True) if not is_map]
        if not isinstance(value, dict):
            return value
        return {
            name: cleaned(item, name)
            for name, item in value.items()
            if not (name in _REMOTE_KEYS and (name != "config" or "layout" in value))
            and not (name == "source" and isinstance(item, str) and not _INLINE_IMAGE.match(item))
        }

    result: dict[str, Any] = cleaned(spec)
    return result


def image_of(bundle: dict[str, Any]) -> str | None:
    """A data URL, from a safe bundle."""
    return next(
        (f"data:{kind};base64,{''.join(bundle[kind].split())}" for kind in RASTER if kind in bundle), None
    )


def output_html(output: Output) -> str:
    if isinstance(output, Printed):
        return preformatted(output.text)
    bundle = safe_bundle(output.data)
    if image := image_of(bundle):
        return f'<img alt="Figure" src="{image}">'
    if "text/html" in bundle:
        return f'<div class="df-table">{bundle["text/html"]}</div>'
    if "text/markdown" in bundle:
        return prose_html(output.data["text/markdown"])
    if output.is_figure:
        return "<p><em>An interactive chart, which only a live notebook can draw.</em></p>"
    return preformatted(bundle["text/plain"])


def preformatted(text: str, kind: str = "df-out") -> str:
    plain = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text).rstrip()
    return f'<pre class="{kind} {NO_MATHS}">{escape(plain)}</pre>'
