"""The text of Word and PowerPoint files, page by page."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from deerflow_nb.data.wording import label
from deerflow_nb.errors import UsageError
from deerflow_nb.files.opening import OLE_MAGIC, refuse_over, require, zip_members

MAX_XML_BYTES = 200 << 20
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {"tab": "\t", "cr": "\n", "noBreakHyphen": "-"}
# Settings, tracked removals, and the second copy that Word keeps of each text box.
_SKIPPED = {"pPr", "del", "moveFrom", "Fallback"}


def word(path: str) -> tuple[str, Iterable[str]]:
    """Word has no fixed pages. These are where it last drew them, or else where the author broke them."""
    docx = require("docx", "Reading a Word file", "office")
    _check(path)
    document = docx.Document(path)
    notes = {}
    for relation in document.part.rels.values():
        if relation.reltype.endswith(("/footnotes", "/endnotes")) and not relation.is_external:
            for note in docx.oxml.parse_xml(relation.target_part.blob):
                notes[_tag(note), note.get(f"{_W}id")] = " ".join(_word_text(note, {}).split())
    text = _word_text(document.element.body, notes)
    # Word marks the page that follows a break as well.
    pages = [page for part in text.split("\f") for page in _drawn_pages(part)]
    return document.core_properties.title or "", pages


def _drawn_pages(text: str) -> list[str]:
    pages = text.split("\0")
    return pages[1:] if len(pages) > 1 and not pages[0].strip() else pages


def _word_text(element: Any, notes: dict[tuple[str, str], str]) -> str:
    """python-docx's own `text` leaves out tracked insertions, content controls, text boxes and notes."""
    tag = _tag(element)
    if tag == "t":
        return str(element.text or "")
    if tag == "br":
        return "\f" if element.get(f"{_W}type") == "page" else "\n"
    if tag == "lastRenderedPageBreak":
        return "\0"  # XML cannot hold this character
    if tag in ("footnoteReference", "endnoteReference"):
        return f" [{notes.get((tag.removesuffix('Reference'), element.get(f'{_W}id')), '')}]"
    parts = [_word_text(child, notes) for child in element if _tag(child) not in _SKIPPED]
    if tag == "tr":
        row = " | ".join(cell.strip("\n").replace("\n", " ") for cell in parts if cell)
        return "\0" * ("\0" in row) + row.replace("\0", "") + "\n"  # each cell marks the same new page
    return _MARKS.get(tag) or "".join(parts) + "\n" * (tag == "p")


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def slides(path: str) -> tuple[str, Iterable[str]]:
    pptx = require("pptx", "Reading a PowerPoint file", "office")
    _check(path)
    deck = pptx.Presentation(path)
    pages, title = [], None
    for slide in deck.slides:
        if title is None:
            title = slide.shapes.title.text if slide.shapes.title is not None else ""
        lines = list(_shape_lines(slide.shapes))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            lines.append(f"Notes: {notes.text}")
        pages.append("\n".join(filter(None, lines)))
    # The stored title is usually the template's.
    return title or deck.core_properties.title or "", pages


def _shape_lines(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shape_lines(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield from (" | ".join(cell.text for cell in row.cells) for row in shape.table.rows)


def _check(path: str) -> None:
    with Path(path).open("rb") as file:
        if file.read(len(OLE_MAGIC)) == OLE_MAGIC:
            raise UsageError(
                f"{label(path)} is encrypted, or in the format of Office 2003. "
                "Save a copy in the current format, without a password."
            )
    members = zip_members(path)
    refuse_over(
        path, sum(each.file_size for each in members if each.filename.endswith(".xml")), MAX_XML_BYTES
    )
    refuse_over(path, sum(each.file_size for each in members), 5 * MAX_XML_BYTES)
