"""A 16:9 presentation whose look lives in its theme and layouts, so that slides added by hand match."""

import re
from typing import Any

from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_ANCHOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches

Box = tuple[float, float, float, float]  # left, top, width and height, in inches

TITLE: Box = (0.7, 0.4, 11.93, 1.1)
BODY: Box = (0.7, 1.7, 11.93, 5.0)
MAIN: Box = (0.7, 1.7, 8.2, 5.0)
ASIDE: Box = (9.2, 1.7, 3.43, 5.0)
SOURCE: Box = (0.7, 6.85, 10.8, 0.4)
NUMBER: Box = (11.63, 6.85, 1.0, 0.4)
HEADLINE: Box = (1.0, 1.5, 11.3, 2.5)
SUBTITLE: Box = (1.0, 4.15, 11.3, 1.5)

_KEPT = ("Title Slide", "Title and Content", "Section Header", "Two Content", "Title Only")


def presentation(accent: str) -> Any:
    if not re.fullmatch(r"[0-9A-Fa-f]{6}", accent := accent.removeprefix("#")):
        raise ValueError("accent is a colour of six hex digits, such as '1F6F8B'.")
    deck = Presentation()
    deck.slide_width, deck.slide_height = Inches(13.333), Inches(7.5)
    _recolour(deck.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME), accent)
    for layout in list(deck.slide_layouts):
        if layout.name not in _KEPT:
            deck.slide_layouts.remove(layout)
    title, body, date, footer, number = deck.slide_master.placeholders
    _style(title, TITLE, 28, "tx2", MSO_ANCHOR.MIDDLE, bold=True)
    _style(body, BODY, 22, "tx1", MSO_ANCHOR.TOP, bullets=True)
    _place(date, (0.7, 6.85, 2.5, 0.4))
    _place(footer, (3.4, 6.85, 8.0, 0.4))
    _place(number, NUMBER)
    cover, _, section, two, _ = deck.slide_layouts
    for layout, colour in ((cover, MSO_THEME_COLOR.TEXT_2), (section, MSO_THEME_COLOR.ACCENT_1)):
        layout.background.fill.solid()
        layout.background.fill.fore_color.theme_color = colour
        _style(layout.placeholders[0], HEADLINE, 44, "bg1", MSO_ANCHOR.BOTTOM, bold=True)
        _style(layout.placeholders[1], SUBTITLE, 22, "bg2", MSO_ANCHOR.TOP)
    _place(two.placeholders[1], MAIN)
    _style(two.placeholders[2], ASIDE, 18, "tx1", MSO_ANCHOR.MIDDLE, bullets=True)
    return deck


def _recolour(theme: Any, accent: str) -> None:
    accents = (accent, "E69F00", "009E73", "CC79A7", "56B4E9", "D55E00")
    colours = {"dk1": "27313B", "dk2": "14283C", "lt2": "EEF2F5"}
    colours |= {f"accent{number}": value for number, value in enumerate(accents, 1)}
    xml = theme.blob.decode()
    for name, value in colours.items():
        colour = f'<a:{name}><a:srgbClr val="{value}"/></a:{name}>'
        xml = re.sub(f"<a:{name}>.*?</a:{name}>", colour, xml, flags=re.DOTALL)
    xml = re.sub("<a:effectStyle>.*?</a:effectStyle>", "<a:effectStyle><a:effectLst/></a:effectStyle>", xml)
    theme._blob = xml.encode()  # python-pptx has no interface to the theme


def _place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Inches, box)


def _style(
    shape: Any, box: Box, size: int, colour: str, anchor: Any, bold: bool = False, bullets: bool = False
) -> None:
    _place(shape, box)
    shape.text_frame.vertical_anchor = anchor
    marks = '<a:spcBef><a:spcPts val="1400"/></a:spcBef><a:buClr><a:schemeClr val="accent1"/></a:buClr>'
    indent = 'marL="274320" indent="-274320"' if bullets else 'marL="0" indent="0"'
    level = (
        f'<a:lvl1pPr {nsdecls("a")} algn="l" {indent}>{marks if bullets else "<a:buNone/>"}'
        f'<a:defRPr sz="{size * 100}" b="{int(bold)}" cap="none">'
        f'<a:solidFill><a:schemeClr val="{colour}"/></a:solidFill></a:defRPr></a:lvl1pPr>'
    )
    shape.element.xpath(".//a:lstStyle")[0][:] = [parse_xml(level)]
