"""The title and text of a document. A form feed ends each page or slide but the last."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypedDict

from deerflow_nb.data.wording import label
from deerflow_nb.errors import UsageError
from deerflow_nb.files import kinds, office
from deerflow_nb.files.opening import encoding_of, locked, refuse_over, refusing_damage, sources_in

MAX_BYTES = 500 << 20
MAX_TEXT_BYTES = 20 << 20
MAX_PAGES = 10_000
MAX_CHARACTERS = 5_000_000  # at any width of character, this fits in one reply from a sandbox
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufeff\ufffe]")


class Document(TypedDict):
    title: str
    text: str
    note: str  # what the text lacks, if anything


def extract(path: str) -> Document:
    """Read a PDF, Word, PowerPoint, HTML, text or Markdown file. The title falls back on the file's name."""
    if kinds.kind_of(path) != "document":
        raise UsageError(
            f"{label(path)} is not a document that can be read. Save it as PDF, .docx, .pptx or text."
        )
    with refusing_damage(path):
        (source,) = sources_in(path)
        is_text = source.suffix in kinds.TEXT + kinds.HTML
        refuse_over(path, source.size, MAX_TEXT_BYTES if is_text else MAX_BYTES)
        readers = {".pdf": _pdf, ".docx": office.word, ".pptx": office.slides} | dict.fromkeys(
            kinds.HTML, _html
        )
        title, parts = readers.get(source.suffix, _plain)(path)
        pages = list(_cleaned(parts, path))
    blank = sum(not page for page in pages)
    if blank == len(pages):
        if source.suffix == ".pdf":
            raise UsageError(
                f"{label(path)} has no text, so it is probably a scan. Run OCR on it first, as with ocrmypdf."
            )
        raise UsageError(f"{label(path)} has no text in it. Check that it is the right file.")
    note = f"No text on {blank} of {len(pages)} pages, which may be scans or pictures." * bool(blank)
    return {"title": " ".join(title.split())[:200] or Path(path).name, "text": "\f".join(pages), "note": note}


def _cleaned(pages: Iterable[str], path: str) -> Iterator[str]:
    length = 0
    for number, page in enumerate(pages, 1):
        length += len(page)
        if length > MAX_CHARACTERS or number > MAX_PAGES:
            raise UsageError(
                f"{label(path)} is over the limit of {MAX_CHARACTERS:,} characters or {MAX_PAGES:,} pages. "
                "Split it into smaller files."
            )
        yield _CONTROLS.sub("", re.sub(r"\r\n?|[\v\f]", "\n", page)).rstrip().lstrip("\n")


def _pdf(path: str) -> tuple[str, Iterable[str]]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(Path(path).absolute())
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise locked(path) from None
        raise

    def pages() -> Iterator[str]:
        with document:
            for page in document:
                # PDFium puts this character for a hyphen at the end of a line.
                yield page.get_textpage().get_text_range().replace("\ufffe", "-\n")
                page.close()

    return document.get_metadata_value("Title"), pages()


def _decoded(path: str) -> str:
    content = Path(path).read_bytes()
    return content.decode(encoding_of(content, path)).removeprefix("\ufeff")


def _plain(path: str) -> tuple[str, Iterable[str]]:
    text = _decoded(path)
    heading = re.match(r"\s*# +([^\r\n]+)", text)
    return heading[1] if heading else "", text.rstrip().split("\f")


def _html(path: str) -> tuple[str, Iterable[str]]:
    from deerflow_nb.web import extract as html

    page = html.extract(Path(path).read_bytes())
    return page.title, [page.text]
