"""Builds an editable PowerPoint deck: real titles, lists, tables and charts."""

import copy
import io
import math
import runpy
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LEGEND_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.enum.dml import MSO_THEME_COLOR as COLOUR
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Inches, Pt

# Not an import, which could find a module of the user's with the same name.
theme = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("theme.py"))))

CHARTS = {
    "bar": XL_CHART_TYPE.BAR_CLUSTERED,
    "column": XL_CHART_TYPE.COLUMN_CLUSTERED,
    "line": XL_CHART_TYPE.LINE,
}
COVER, CONTENT, SECTION, WITH_POINTS, TITLE_ONLY = range(5)


class Deck:
    """Each method adds a slide. Content slides also take `source` and `notes`."""

    def __init__(self, title: str, subtitle: str = "", accent: str = "1F6F8B") -> None:
        self.presentation = theme.presentation(accent)
        about = self.presentation.core_properties
        about.title, about.author, about.last_modified_by, about.comments = title[:255], "", "", ""
        self._divider(COVER, title, subtitle)

    def section(self, title: str, subtitle: str = "") -> None:
        self._divider(SECTION, title, subtitle)

    def bullets(self, title: str, points: Sequence[str], **extras: str) -> None:
        text = _fitted(points, theme.BODY, 22, gap=14)
        self._slide(CONTENT, title, **extras).placeholders[1].text = text

    def numbers(
        self, title: str, values: Mapping[str, Any], points: Sequence[str] = (), **extras: str
    ) -> None:
        if not 1 <= len(values) <= 4:
            raise ValueError("Give 1 to 4 numbers, as {label: value}. Put more in a table.")
        left, top, whole, _ = theme.BODY
        width, below = (whole + 0.3) / len(values) - 0.3, (left, 4.3, whole, 2.4)
        shown = {
            _fitted(label, (0, 0, width, 0.9), 16): _cells(pd.Series([v]))[0] for label, v in values.items()
        }
        sizes = {label: _card_size(value, width) for label, value in shown.items()}
        text = _fitted(points, below, 22, gap=14)
        slide = self._slide(CONTENT if text else TITLE_ONLY, title, **extras)
        for number, (label, value) in enumerate(shown.items()):
            box = (left + number * (width + 0.3), top if text else 2.6, width, 2.3)
            card = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *map(Inches, box))
            card.fill.solid()
            card.fill.fore_color.theme_color = COLOUR.BACKGROUND_2
            card.line.fill.background()
            card.text_frame.word_wrap, size = True, sizes[label]
            _write(card.text_frame.paragraphs[0], value, size, COLOUR.ACCENT_1, PP_ALIGN.CENTER, bold=True)
            _write(card.text_frame.add_paragraph(), label, 16, COLOUR.TEXT_1, PP_ALIGN.CENTER)
        if text:
            body = slide.placeholders[1]
            body.left, body.top, body.width, body.height = map(Inches, below)
            body.text = text

    def figure(self, title: str, image: Any, points: Sequence[str] = (), **extras: str) -> None:
        content = io.BytesIO()
        if hasattr(image, "figure"):  # a matplotlib figure, or one of its axes
            image.figure.savefig(content, format="png", dpi=200, bbox_inches="tight")
        else:
            content.write(Path(image).read_bytes())
        slide, (left, top, width, height) = self._exhibit(title, points, extras)
        picture = slide.shapes.add_picture(content, 0, 0)
        scale = min(width / picture.width, height / picture.height)
        picture.width, picture.height = round(picture.width * scale), round(picture.height * scale)
        picture.left, picture.top = left + (width - picture.width) // 2, top + (height - picture.height) // 2
        picture.element.xpath(".//p:cNvPr")[0].set("descr", slide.shapes.title.text.replace("\v", " "))

    def chart(
        self,
        title: str,
        data: Any,
        kind: str = "column",
        points: Sequence[str] = (),
        unit: str = "",
        number_format: str = "",
        **extras: str,
    ) -> None:
        frame = data.to_frame(data.name or unit or "Value") if isinstance(data, pd.Series) else data
        if kind not in CHARTS:
            raise ValueError(
                f"kind is one of {', '.join(CHARTS)}. Draw others with matplotlib, for figure()."
            )
        if frame.empty or frame.shape[1] > 6 or len(frame) > (1000 if kind == "line" else 24):
            raise ValueError(
                "A chart takes 1 to 6 series, and up to 24 bars or 1,000 points. Aggregate first."
            )
        if not all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
            raise ValueError(
                "Every column must be numeric. Move the categories to the index with set_index()."
            )
        frame = frame.astype(float)
        number_format = number_format or _three_digits(frame)
        table: Any = CategoryChartData(number_format)  # type: ignore[no-untyped-call]
        dated = kind == "line" and isinstance(frame.index, pd.DatetimeIndex) and frame.index.is_normalized
        table.categories = [item.date() if dated else _label(item) for item in frame.index]
        for name, values in frame.items():
            table.add_series(_label(name), [value if math.isfinite(value) else None for value in values])
        slide, box = self._exhibit(title, points, extras)
        chart = slide.shapes.add_chart(CHARTS[kind], *box, table).chart
        _style_chart(chart, frame, kind, unit)
        chart.value_axis.tick_labels.number_format = number_format  # LibreOffice does not take the data's

    def table(self, title: str, data: Any, formats: Mapping[Any, str] | None = None, **extras: str) -> None:
        frame = pd.DataFrame(data)
        if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
            frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
        if frame.empty or frame.shape[1] > 8 or len(frame) > 60:
            raise ValueError("A table takes 1 to 60 rows and up to 8 columns. Show only what matters.")
        columns = [
            [_label(name), *_cells(values, (formats or {}).get(name))] for name, values in frame.items()
        ]
        needs = [min(max(map(_ems, column)), 25) + 3 for column in columns]
        whole = min(theme.BODY[2] - 0.2, max(8.0, sum(needs) * 0.3))
        widths = [whole * need / sum(needs) for need in needs]
        header, *rows = [
            (row, 0.19 + 0.25 * max(_lines(text, width, 15) for text, width in zip(row, widths, strict=True)))
            for row in zip(*columns, strict=True)
        ]
        pages = [[header]]
        for row in rows:
            if header[1] + row[1] > theme.BODY[3]:
                raise ValueError("One row has too much text for a slide. Shorten its cells.")
            if sum(height for _, height in pages[-1]) + row[1] > theme.BODY[3]:
                pages.append([header])
            pages[-1].append(row)
        numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
        for number, page in enumerate(pages, 1):
            slide = self._slide(TITLE_ONLY, title + f" ({number}/{len(pages)})" * (len(pages) > 1), **extras)
            _draw_table(slide, page, widths, numeric)

    def save(self, path: str = "outputs/slides.pptx") -> str:
        """Returns the outline."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        self.presentation.save(str(path))
        titles = [f"{at}. {slide.shapes.title.text}" for at, slide in enumerate(self.presentation.slides, 1)]
        return "\n".join([f"Saved {path}, with {len(titles)} slides", *titles])

    def _divider(self, layout: int, title: str, subtitle: str) -> None:
        title, subtitle = _fitted(title, theme.HEADLINE, 44), _fitted(subtitle, theme.SUBTITLE, 22)
        slide = self.presentation.slides.add_slide(self.presentation.slide_layouts[layout])
        slide.shapes.title.text, slide.placeholders[1].text = title, subtitle
        if not subtitle:
            _remove(slide.placeholders[1])

    def _slide(self, layout: int, title: str, source: str = "", notes: str = "") -> Any:
        title, source = _fitted(title, theme.TITLE, 28), _fitted(source, theme.SOURCE, 11)
        slide = self.presentation.slides.add_slide(self.presentation.slide_layouts[layout])
        slide.shapes.title.text = title
        page_number = copy.deepcopy(list(slide.slide_layout.placeholders)[-1].element)
        page_number.xpath(".//p:cNvPr")[0].set("id", str(len(slide.shapes) + 2))
        slide.shapes.title.element.addnext(page_number)
        if source:
            frame = slide.shapes.add_textbox(*map(Inches, theme.SOURCE)).text_frame
            frame.word_wrap = True
            _write(frame.paragraphs[0], source, 11, COLOUR.TEXT_1, PP_ALIGN.LEFT)
        if notes:
            slide.notes_slide.notes_text_frame.text = notes
        return slide

    def _exhibit(self, title: str, points: Sequence[str], extras: dict[str, str]) -> tuple[Any, list[int]]:
        """A slide, and the room on it for a figure or a chart."""
        text = _fitted(points, theme.ASIDE, 18, gap=14)
        slide = self._slide(WITH_POINTS if text else TITLE_ONLY, title, **extras)
        if text:
            slide.placeholders[2].text = text
            _remove(slide.placeholders[1])
        return slide, [Inches(side) for side in (theme.MAIN if text else theme.BODY)]


def _card_size(value: str, width: float) -> int:
    """As large as one line allows. Words may take two lines, but a number is never broken."""
    points = (width - 0.4) * 72 / 1.15  # bold is wider
    if (size := min(54, int(points / max(1, _ems(value))))) >= 18:
        return size
    if len(textwrap.wrap(value, int(points / 18 / _ems(value) * len(value)))) > 2 or " " not in value:
        raise ValueError(f"Too long for a card: {value[:40]!r}. Shorten it, or move it to the points.")
    return 18


def _three_digits(frame: pd.DataFrame) -> str:
    sizes = [abs(value) for value in frame.to_numpy().flat if math.isfinite(value)]
    decimals = 2 - math.floor(math.log10(max(sizes))) if any(size % 1 for size in sizes) else 0
    return "0." + "0" * decimals if decimals > 0 else "#,##0"


def _style_chart(chart: Any, frame: pd.DataFrame, kind: str, unit: str) -> None:
    plot, values, categories = chart.plots[0], chart.value_axis, chart.category_axis
    chart.font.size, chart.has_title, chart.has_legend = Pt(14), False, frame.shape[1] > 1
    if chart.has_legend:
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
    if unit:
        _write(values.axis_title.text_frame.paragraphs[0], unit, 14, COLOUR.TEXT_1, PP_ALIGN.CENTER)
    values.major_gridlines.format.line.color.theme_color = COLOUR.BACKGROUND_2
    values.format.line.fill.background()
    values.major_tick_mark = categories.major_tick_mark = XL_TICK_MARK.NONE
    categories.tick_label_position = XL_TICK_LABEL_POSITION.LOW  # clear of negative bars
    plot.vary_by_categories = False
    if kind == "line":
        if isinstance(frame.index, pd.DatetimeIndex) and (frame.index.max() - frame.index.min()).days > 730:
            categories.tick_labels.number_format = "mmm yyyy"
        for series in plot.series:
            series.smooth, series.format.line.width = False, Pt(2.5)
        return
    plot.gap_width, categories.reverse_order = 50, kind == "bar"
    if kind == "bar":  # reversing the bars would move the scale to the top
        values.tick_label_position = XL_TICK_LABEL_POSITION.HIGH
    if frame.min().min() >= 0:
        values.minimum_scale = 0
    for series in plot.series:
        series.invert_if_negative = False
        series.data_labels.show_value = frame.size <= 16


def _draw_table(slide: Any, rows: list[Any], widths: list[float], numeric: list[bool]) -> None:
    box = (theme.BODY[0] + 0.1, theme.BODY[1], sum(widths), 1)
    table = slide.shapes.add_table(len(rows), len(widths), *map(Inches, box)).table
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Inches(width)
    for number, (row, (texts, height)) in enumerate(zip(table.rows, rows, strict=True)):
        row.height = Inches(height)
        for cell, text, right in zip(row.cells, texts, numeric, strict=True):
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            cell.fill.solid()
            band = COLOUR.BACKGROUND_1 if number % 2 else COLOUR.BACKGROUND_2
            cell.fill.fore_color.theme_color = band if number else COLOUR.ACCENT_1
            colour = COLOUR.TEXT_1 if number else COLOUR.BACKGROUND_1
            align = PP_ALIGN.RIGHT if right else PP_ALIGN.LEFT
            _write(cell.text_frame.paragraphs[0], text, 15, colour, align, bold=not number)


def _write(paragraph: Any, text: str, size: int, colour: Any, align: Any, bold: bool = False) -> None:
    paragraph.text, paragraph.alignment = text or " ", align
    for run in paragraph.runs:
        run.font.size, run.font.bold, run.font.color.theme_color = Pt(size), bold, colour


def _remove(shape: Any) -> None:
    shape.element.getparent().remove(shape.element)


def _ems(text: str) -> float:
    return sum(1.0 if unicodedata.east_asian_width(letter) in "WF" else 0.5 for letter in text)


def _lines(text: str, width: float, size: int) -> int:
    return sum(max(1, math.ceil(_ems(line) * size / ((width - 0.3) * 72))) for line in text.split("\n"))


def _fitted(given: Any, box: Sequence[float], size: int, gap: int = 0) -> str:
    """The paragraphs as one text. Nothing here can render a slide, so the fit is estimated."""
    paragraphs = [str(item) for item in given] if pd.api.types.is_list_like(given) else [str(given)]
    if sum(_lines(text, box[2], size) * size * 1.2 + gap for text in paragraphs) > box[3] * 72:
        raise ValueError(f"Too much text for its place: {paragraphs[0][:40]!r}... Shorten it, or use notes=.")
    return "\n".join(paragraphs)


def _label(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_label, value)).strip()
    return str(value.date() if isinstance(value, pd.Timestamp) and value == value.normalize() else value)


def _cells(column: pd.Series, pattern: str | None = None) -> list[str]:
    if not pattern and pd.api.types.is_any_real_numeric_dtype(column):
        sizes = column.dropna().astype(float).abs()
        if (sizes % 1 == 0).all():
            pattern = "{:.0f}" if sizes.between(1000, 2200).all() else "{:,.0f}"  # years take no comma
        elif (sizes.round(1) == sizes).all():  # 19.90 would claim a digit that was rounded away
            pattern = "{:,.1f}"
        else:
            pattern = "{:,.2f}" if ((sizes == 0) | (sizes >= 0.1)).all() else "{:,.6g}"
    if pattern and "{" not in pattern:
        pattern = f"{{:{pattern}}}"
    return [
        "–" if missing else pattern.format(value) if pattern else _label(value)
        for value, missing in zip(column, column.isna(), strict=True)
    ]
