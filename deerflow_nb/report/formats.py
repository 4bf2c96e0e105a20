"""Writing a report as a notebook, one HTML page or Markdown."""

import re
from collections.abc import Callable, Sequence
from html import escape
from importlib import resources
from typing import Any

from deerflow_nb.events import Claim
from deerflow_nb.markup.bundles import image_of, output_html, safe_bundle
from deerflow_nb.markup.prose import plain_html, plain_markdown, prose_html, safe_markdown
from deerflow_nb.outputs import Output, Printed
from deerflow_nb.report.model import Block, Code, Exhibit, Heading, Prose, Quotation
from deerflow_nb.report.typesetting import highlighted, with_mathml

Anchors = dict[tuple[str, str], str]  # run and call, to the anchor of that step

# The run's files do not travel with a report, so a link to one would lead nowhere.
_FILE_LINK = re.compile(r"\[([^\[\]\n]*)\]\((?:\./)?outputs/[^()\n]*\)")
_FILE_ANCHOR = re.compile(r'<a href="(?:\./)?outputs/[^>]*>(.*?)</a>', re.DOTALL)

_PAGE = """<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style></head>
<body><main>{body}</main></body></html>
"""


def _text(block: Heading | Prose | Quotation) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {plain_markdown(block.text)}"
    if isinstance(block, Quotation):
        return "\n".join(f"> {line}" for line in safe_markdown(block.text).splitlines())
    return _FILE_LINK.sub(r"\1", safe_markdown(block.markdown, block.claims))


def _quiet(outputs: Sequence[Output]) -> list[Output]:
    """Warnings name files on the machine that ran the code."""
    return [output for output in outputs if not (isinstance(output, Printed) and output.stream == "stderr")]


def _shown(output: Output) -> str:
    if isinstance(output, Printed):
        return fenced(output.text, "text")
    bundle = safe_bundle(output.data)
    image = image_of(bundle)
    return (
        f"![Figure]({image})"
        if image
        else bundle.get("text/markdown") or fenced(bundle["text/plain"], "text")
    )


def notebook(blocks: Sequence[Block], anchors: Anchors) -> str:
    import nbformat
    from nbformat import v4

    cells: list[Any] = []
    for block in blocks:
        if isinstance(block, Code):
            outputs = [
                v4.new_output("stream", name="stdout", text=output.text)
                if isinstance(output, Printed)
                else v4.new_output("display_data", data=safe_bundle(output.data))
                for output in _quiet(block.outputs)
            ]
            count = 1 + sum(cell.cell_type == "code" for cell in cells)
            source = "%%bash\n" * (block.language == "bash") + block.source
            cells.append(v4.new_code_cell(source, outputs=outputs, execution_count=count))
        elif isinstance(block, Exhibit):
            if png := safe_bundle(block.output.data).get("image/png"):
                picture = {"figure.png": {"image/png": png}}
                cells.append(v4.new_markdown_cell("![Figure](attachment:figure.png)", attachments=picture))
            else:
                cells.append(v4.new_markdown_cell(_shown(block.output)))
        elif cells and cells[-1].cell_type == "markdown" and re.fullmatch(r"#+ [^\n]*", cells[-1].source):
            cells[-1].source += f"\n\n{_text(block)}"
        else:
            cells.append(v4.new_markdown_cell(_text(block)))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # the same run gives the same file
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    book = v4.new_notebook(cells=cells, metadata={"kernelspec": kernel, "language_info": {"name": "python"}})
    nbformat.validate(book)
    return str(nbformat.writes(book)) + "\n"


def page(blocks: Sequence[Block], anchors: Anchors) -> str:
    def html(block: Block) -> str:
        if isinstance(block, Heading):
            return f"<h{block.level}>{plain_html(block.text)}</h{block.level}>"
        if isinstance(block, Quotation):
            return f"<blockquote>{with_mathml(prose_html(block.text))}</blockquote>"
        if isinstance(block, Exhibit):
            return f"<figure>{output_html(block.output)}</figure>"
        if isinstance(block, Code):
            shown = "".join(map(output_html, _quiet(block.outputs)))
            return (
                f'<section id="{block.anchor}">{highlighted(block.source, block.language)}{shown}</section>'
            )

        def link(claim: Claim) -> str | None:
            return (
                anchors.get((claim.evidence.run or block.run, claim.evidence.step))
                if claim.evidence
                else None
            )

        return with_mathml(_FILE_ANCHOR.sub(r"\1", prose_html(block.markdown, block.claims, link)))

    title = next(block.text for block in blocks if isinstance(block, Heading))
    style = resources.files("deerflow_nb.report").joinpath("page.css").read_text("utf-8")
    return _PAGE.format(title=escape(title), style=style, body="\n".join(map(html, blocks)))


def markdown(blocks: Sequence[Block], anchors: Anchors) -> str:
    parts: list[str] = []
    for block in blocks:
        if isinstance(block, Code):
            parts += [fenced(block.source, block.language), *map(_shown, _quiet(block.outputs))]
        else:
            parts.append(_shown(block.output) if isinstance(block, Exhibit) else _text(block))
    return "\n\n".join(parts) + "\n"


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


WRITERS: dict[str, Callable[[Sequence[Block], Anchors], str]] = {
    ".ipynb": notebook,
    ".html": page,
    ".md": markdown,
}
