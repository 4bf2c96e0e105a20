"""What a project brings to each of its runs: standing instructions, and a shelf to search."""

import asyncio

from deerflow_nb import events as ev
from deerflow_nb.agent import sources
from deerflow_nb.agent.context import AgentContext, RunContext, prompt
from deerflow_nb.store.projects import Document
from deerflow_nb.web import passages

MAX_NAMED = 12


def shelf(run: RunContext) -> dict[str, Document]:
    start = run.state.start
    documents = run.store.projects.documents(start.project) if start.shelf else []
    return {document.url: document for document in documents}


async def search(agent: AgentContext, query: str, part: int = 1) -> str:
    """Of the shelf, only the documents that are shown become sources, so a run's log holds no others."""
    run = agent.run

    def find() -> tuple[str, list[Document]]:
        documents = shelf(run)
        texts = {url: text for url, text in sources.texts(run).items() if not url.startswith("shelf/")}
        texts |= {url: run.store.blobs.read(document.blob).decode() for url, document in documents.items()}
        found = passages.search_sources(texts, query, sources.room(agent), part, unnamed=documents)
        return found, [item for url, item in documents.items() if f"[{url}]" in found or f"[{url}, " in found]

    found, shown = await asyncio.to_thread(find)
    for document in shown:
        _make_citable(run, document)
    return sources.as_data("Passages", found)


async def document_text(run: RunContext, path: str) -> str | None:
    """Of a document on the shelf, or of an attached one that is not plain text."""
    blob = ""
    if path.startswith("shelf/") and (document := (await asyncio.to_thread(shelf, run)).get(path)):
        _make_citable(run, document)
        blob = document.blob
    elif path.startswith("uploads/") and path.lower().endswith((".pdf", ".docx", ".pptx")):
        blob = getattr(sources.stored(run).get(path), "blob", "")
    return (await asyncio.to_thread(run.store.blobs.read, blob)).decode() if blob else None


def _make_citable(run: RunContext, document: Document) -> None:
    if getattr(run.state.sources.get(document.url), "blob", None) != document.blob:
        run.emit(ev.SourceStored(document.url, document.title, document.blob))


async def briefing(agent: AgentContext, said: str) -> list[str]:
    """`said` is what the agent has been told already."""
    run, parts = agent.run, []
    before = next((turn.start.instructions for turn in reversed(run.history)), "")
    if instructions := run.state.start.instructions:
        text = prompt("standing", instructions=instructions)
        parts += [text] * (text not in said or instructions != before)
    elif before and said:
        parts.append("The project's standing instructions no longer apply.")
    if not (run.state.start.shelf and (documents := await asyncio.to_thread(shelf, run))):
        return parts
    if not agent.models[0].dialect.native_tools:  # it has no way to search
        return [*parts, await search(agent, run.state.start.prompt)]
    names = ", ".join([*documents][:MAX_NAMED]) + ", ..." * (len(documents) > MAX_NAMED)
    text = f"The project's shelf has {len(documents)} documents for search_sources and read_file: {names}"
    return parts + [text] * (text not in said)
