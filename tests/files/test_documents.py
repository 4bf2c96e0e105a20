"""Documents become text by the page, in this process and in a real sandbox."""

import asyncio
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import docx
import matplotlib
import pandas as pd
import pptx
import pytest
from files.reading import call_in
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.errors import SandboxError, UsageError
from deerflow_nb.files import documents, opening
from deerflow_nb.files.documents import extract
from deerflow_nb.sandbox.protocol import SandboxSpec
from deerflow_nb.sandbox.start import start_sandbox


def pdf(*pages):
    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages("t.pdf", metadata={"Title": "Report"}) as file:
        for text in pages:
            figure = Figure()
            if text:
                figure.text(0.1, 0.5, text)
            else:
                figure.figimage([[0, 1], [1, 0]])
            file.savefig(figure)
    return "t.pdf"


def word():
    document = docx.Document()
    document.core_properties.title = "Minutes"
    paragraph = document.add_paragraph("Sales ")
    space = f'xmlns:w="{docx.oxml.ns.nsmap["w"]}"'
    for xml in (
        f"<w:del {space}><w:r><w:delText>fell</w:delText></w:r></w:del>",
        f"<w:ins {space}><w:r><w:t>rose</w:t></w:r></w:ins>",
        f'<w:r {space}><w:footnoteReference w:id="2"/></w:r>',
    ):
        paragraph._p.append(docx.oxml.parse_xml(xml))
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>Audited</w:t></w:r></w:p></w:footnote>'
    notes = f"<w:footnotes {space}>{note}</w:footnotes>"
    part = docx.opc.part.Part(
        docx.opc.packuri.PackURI("/word/footnotes.xml"), "application/xml", notes.encode()
    )
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    document.add_page_break()
    drawn = f"<w:r {space}><w:lastRenderedPageBreak/></w:r>"
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["North", "12"], strict=True):
        cell.paragraphs[0]._p.append(docx.oxml.parse_xml(drawn))
        cell.paragraphs[0].add_run(text)
    last = document.add_paragraph()
    last._p.append(docx.oxml.parse_xml(drawn))
    last.add_run("End")
    document.save("t.docx")
    return "t.docx"


def slides():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Plan"
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    table = slide.shapes.add_table(1, 2, 0, 0, 99, 99).table
    table.cell(0, 0).text, table.cell(0, 1).text = "North", "12"
    slide.notes_slide.notes_text_frame.text = "Pause"
    deck.save("t.pptx")
    return "t.pptx"


def written(name, content):
    Path(name).write_bytes(content)
    return name


DOCUMENTS = [
    (lambda: pdf("Café one", "a well-\nknown\nline"), "Report", "Café one\fa well-\nknown\nline"),
    (word, "Minutes", "Sales rose [Audited]\fNorth | 12\fEnd"),
    (slides, "Plan", "Plan\fGrouped\nNorth | 12\nNotes: Pause"),
    (lambda: written("t.html", b"<title>Page</title><script>x()</script><p>Hello</p>"), "Page", "Hello"),
    (lambda: written("t.md", "# Notes\r\nZoë\r\n".encode("utf-16")), "Notes", "# Notes\nZoë"),
    (lambda: written("t.TXT", "北京的销售额增长了".encode("gbk")), "t.TXT", "北京的销售额增长了"),
]


@pytest.mark.parametrize(("make", "title", "text"), DOCUMENTS)
def test_title_and_pages(make, title, text):
    assert extract(make()) == {"title": title, "text": text, "note": ""}


def test_pages_without_text_keep_their_place_and_are_noted():
    document = extract(pdf(None, "two"))
    assert document["text"] == "\ftwo" and "1 of 2 pages" in document["note"]


def locked_pdf():
    """Its password hashes match no password, the empty one included."""
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%b> /U <%b> >> /Root" % (b"a" * 64, b"b" * 64)
    return written("t.pdf", Path(pdf("secret")).read_bytes().replace(b"/Root", lock))


def bomb():
    with zipfile.ZipFile("t.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * (8 << 20))
    return "t.docx"


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: pdf(None), "probably a scan"),
        (locked_pdf, "encrypted"),
        (lambda: written("t.pdf", b"%PDF-1.4 cut short"), "damaged"),
        (lambda: written("t.docx", opening.OLE_MAGIC + bytes(600)), "encrypted"),
        (lambda: written("t.pptx", b"PK\x03\x04"), "damaged"),
        (bomb, "zip bomb"),
        (lambda: written("t.txt", bytes(range(256)) * 9), "not text"),
        (lambda: written("t.txt", b" \n"), "no text"),
        (lambda: written("t.txt", b"a" * (documents.MAX_CHARACTERS + 1)), "over the limit"),
        (lambda: written("t.doc", b"x"), "Save it as"),
        (lambda: "absent.pdf", "no file"),
    ],
)
def test_unreadable_documents_say_why(make, words, monkeypatch):
    monkeypatch.setattr(opening, "ALWAYS_UNPACKED", 1 << 20)
    with pytest.raises(UsageError, match=words):
        extract(make())


def test_everything_works_in_a_sandbox(tmp_path):
    frame = pd.DataFrame({"code": ["007", "12"], "x": [1.5, 2.0]})
    frame.to_csv("t.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    frame.to_excel("t.xlsx", index=False)
    frame.to_parquet("t.parquet")
    frame.to_json("t.json", orient="records")
    with closing(sqlite3.connect("t.db")) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        frame.to_sql("t", connection, index=False)
    written("large.csv", b"a,b\n" + b"1,2\n" * 60_000)
    longest = "\f".join(["😀" * (documents.MAX_CHARACTERS // 300)] * 300)

    async def check(sandbox):
        async def call(function, name, **arguments):
            await sandbox.attach(tmp_path / name, name)
            return await sandbox.call(f"deerflow_nb.files.{function}", path=f"uploads/{name}", **arguments)

        async def holds(code):
            assert (await sandbox.python(f"import pandas as pd\nassert {code}")).failure is None, code

        for name in ("t.csv", "t.xlsx", "t.parquet", "t.json", "t.db"):
            description = await call("tables:describe_table", name, values=True, question="", max_chars=2000)
            await holds(f"{call_in(description)}.to_dict('list') == {frame.to_dict('list')}")
        description = await call("tables:describe_table", "large.csv", memory_mb=1)
        await holds(
            f"{call_in(description, 'rel')}.query('t', 'SELECT sum(b) FROM t').fetchall() == [(120_000,)]"
        )
        for make, title, text in DOCUMENTS:
            assert await call("documents:extract", make()) == {"title": title, "text": text, "note": ""}
        assert (await call("documents:extract", written("long.txt", longest.encode())))["text"] == longest
        with pytest.raises(SandboxError, match=r"^'uploads/bad\.pdf' is damaged"):
            await call("documents:extract", written("bad.pdf", b"x"))

    async def run():
        sandbox = await start_sandbox(SandboxSpec(SandboxConfig(), tmp_path / "thread"))
        try:
            await check(sandbox)
        finally:
            await sandbox.close()

    asyncio.run(run())
