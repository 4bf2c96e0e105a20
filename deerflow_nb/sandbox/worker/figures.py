"""Shows each matplotlib figure once, even after `matplotlib.use("Agg")`, which models like to write."""

import functools
import io
import sys
import weakref
from typing import Any

from deerflow_nb.sandbox.frames import Message

_CJK_FONTS = (
    *(
        "Noto Sans CJK SC",
        "Noto Sans CJK JP",
        "Source Han Sans SC",
        "WenQuanYi Micro Hei",
        "WenQuanYi Zen Hei",
    ),
    *(
        "Droid Sans Fallback",
        "PingFang SC",
        "Hiragino Sans GB",
        "Arial Unicode MS",
        "Microsoft YaHei",
        "SimHei",
    ),
)
_shown: weakref.WeakSet[Any] = weakref.WeakSet()


def show_inline(pyplot: Any) -> None:
    @functools.wraps(pyplot.show)
    def show(*arguments: Any, **options: Any) -> None:
        show_open_figures()

    def show_one(figure: Any, warn: bool = True) -> None:
        _display(figure)

    pyplot.show = show
    pyplot.Figure.show = show_one


def add_fallback_fonts(pyplot: Any) -> None:
    """The default font draws Chinese, Japanese and Korean as boxes, and matplotlib looks for no other."""
    installed = {font.name for font in sys.modules["matplotlib.font_manager"].fontManager.ttflist}
    fallback = [name for name in _CJK_FONTS if name in installed][:1]
    pyplot.rcParams["font.family"] = [*pyplot.rcParams["font.family"], *fallback]


def show_open_figures() -> None:
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None or not (numbers := pyplot.get_fignums()):
        return
    try:
        for figure in map(pyplot.figure, numbers):
            has_content = len(figure.get_children()) > 1  # the first child is its background
            if has_content and (figure not in _shown or figure.stale):
                _display(figure)
    finally:
        pyplot.close("all")


def bundle(figure: Any) -> Message:
    image = io.BytesIO()
    figure.savefig(image, format="png", bbox_inches="tight")
    figure.stale = False  # any later change sets it again
    _shown.add(figure)
    return {"image/png": image.getvalue(), "text/plain": repr(figure)}


def _display(figure: Any) -> None:
    from IPython.display import display

    display(figure)
