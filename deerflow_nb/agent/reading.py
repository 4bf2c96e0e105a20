"""Taking in a file: a checked way to read a table, or a document's text. Parsing happens in the sandbox."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from deerflow_nb import events as ev
from deerflow_nb.agent import sources
from deerflow_nb.agent.context import RunContext
from deerflow_nb.errors import DeerFlowError
from deerflow_nb.files.kinds import kind_of
from deerflow_nb.method.attachments import Attachment
from deerflow_nb.web.passages import passages

MAX_TABLES_DESCRIBED, MAX_DOCUMENTS = 12, 200
PROFILE_CHARS, ALL_PROFILES_CHARS = 3000, 12_000
_ONE_TABLE = (".csv", ".tsv", ".parquet", ".feather", ".jsonl")
_NEXT_PART = re.compile(r"\([^()\n]*Part 1 of \d+\.[^()\n]*\)\Z")


class Document(msgspec.Struct):
    title: str
    text: str
    note: str


async def store_attachments(run: RunContext, attachments: Sequence[Attachment]) -> None:
    for file in attachments:
        digest = await asyncio.to_thread(run.store.uploads.copy_in, file.source, file.digest)
        run.emit(
            ev.FileAttached(file.name, digest, f"{run.store.uploads.path(digest).stat().st_size:,} bytes")
        )


async def add_file(run: RunContext, name: str, content: bytes, origin: ev.FileOrigin) -> str:
    """Offer the sandbox a file that did not come from the user. Returns its path there."""
    digest = await asyncio.to_thread(run.store.uploads.put, content)
    run.emit(ev.FileAttached(name, digest, origin=origin))
    return f"uploads/{name}"


async def describe_attachments(run: RunContext) -> None:
    """One bad file is reported to the user and the model, and the rest are read."""
    files = [file for file in run.state.attachments.values() if file.origin == "user"]
    tables = [file for file in files if kind_of(file.name) == "table"][:MAX_TABLES_DESCRIBED]
    documents = [file for file in files if kind_of(file.name) == "document"]
    if len(documents) > MAX_DOCUMENTS:
        run.warn(f"Only the first {MAX_DOCUMENTS} of {len(documents):,} documents can be searched and cited.")
    share = ALL_PROFILES_CHARS // max(1, len(tables) + len(documents))
    room, model = min(PROFILE_CHARS, share), run.lead.models[0]
    # A model without tools is a small one, which a long description confuses.
    roomy = model.dialect.native_tools and not all(file.name.lower().endswith(_ONE_TABLE) for file in tables)
    for_sheets = min(share, model.context_window // 4) if roomy else 0  # the window is slow to look up
    for file in (*tables, *documents[:MAX_DOCUMENTS]):
        path = f"uploads/{file.name}"
        try:
            about = await (
                describe_table(run, path, room, for_sheets)
                if file in tables
                else _describe_document(run, path, room)
            )
        except DeerFlowError as error:
            if not run.lead.interpreter.ready:  # it is the sandbox that failed, not the file
                raise
            run.warn(about := f"{path} could not be read. {error}")
        run.emit(msgspec.structs.replace(file, profile=about))


async def describe_table(run: RunContext, path: str, room: int = PROFILE_CHARS, for_sheets: int = 0) -> str:
    how = {
        "values": run.settings.profile == "full",
        "question": run.state.start.prompt[:2000],
        "max_chars": room,
        "chars_for_several": for_sheets,
    }
    memory = run.settings.sandbox.memory_mb
    return str(await _parsed(run, "tables:describe_table", path=path, memory_mb=memory, **how))


async def read_document(run: RunContext, path: str) -> Document:
    return msgspec.convert(await _parsed(run, "documents:extract", path=path), Document)


async def _describe_document(run: RunContext, path: str, room: int) -> str:
    document = await read_document(run, path)
    await sources.keep(run, [path], document.title, document.text)
    if document.note:
        run.warn(f"{path}: {document.note}")
    about = f"a document to search with search_sources. {document.note}".rstrip()
    if run.settings.profile != "full" or room < 600:
        return about
    shown = await asyncio.to_thread(passages, document.text, run.state.start.prompt, room)
    if run.lead.models[0].dialect.native_tools:  # no call gave these, so there is none to make again
        shown = _NEXT_PART.sub("(These are excerpts. For the rest, use search_sources or read_file.)", shown)
    return f"{about}\n{sources.as_data(path, shown)}"


async def _parsed(run: RunContext, function: str, **arguments: Any) -> Any:
    return await run.lead.interpreter.call(f"deerflow_nb.files.{function}", **arguments)
