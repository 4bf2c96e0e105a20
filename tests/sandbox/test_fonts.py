import io
import warnings
from pathlib import Path

import matplotlib
from fontTools.ttLib import TTFont
from matplotlib import font_manager, pyplot

from deerflow_nb.sandbox.worker.figures import add_fallback_fonts


def font_with_one_chinese_character(path):
    font = TTFont(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSerif.ttf"))
    for record in font["name"].names:
        record.string = "Noto Sans CJK SC" if record.nameID in (1, 16) else record.string
    for table in (table for table in font["cmap"].tables if table.isUnicode()):
        table.cmap[ord("北")] = "A"
    font.save(path)
    return path


def missing_glyphs():
    figure = pyplot.Figure()
    figure.text(0, 0, "北")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(io.BytesIO())
    return any("missing from" in str(each.message) for each in caught)


def test_charts_fall_back_on_an_installed_chinese_font(tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    font_manager.fontManager.addfont(font_with_one_chinese_character(tmp_path / "font.ttf"))
    with matplotlib.rc_context():
        assert missing_glyphs()
        add_fallback_fonts(pyplot)
        assert not missing_glyphs()
