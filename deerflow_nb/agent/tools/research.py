"""Searching and reading the web, and the sources that are already stored."""

import asyncio
import zlib
from contextlib import suppress

from deerflow_nb import events as ev
from deerflow_nb.agent import reading, sources, standing
from deerflow_nb.agent.context import RunContext, prompt
from deerflow_nb.agent.tools.base import Job, Refused
from deerflow_nb.errors import DeerFlowError
from deerflow_nb.files.kinds import kind_of
from deerflow_nb.web import extract, passages
from deerflow_nb.web.allowed import AllowedUrls, urls_in
from deerflow_nb.web.fetch import Fetched, fetch
from deerflow_nb.web.search import search

MAX_TABLES, MAX_TABLES_DESCRIBED, TABLE_CHARS = 10, 3, 700
MAX_LINKS_SHOWN = 12
MAX_QUOTABLE_BYTES, _QUOTABLE_DATA = 2_000_000, (".csv", ".tsv", ".json", ".jsonl")


async def web_search(job: Job, query: str) -> str:
    """Search the web."""
    run = job.agent.run
    await _consent(job, f"search the web for `{query[:300].replace('`', ' ')}`")
    hits = []
    try:
        hits = await search(query, run.settings.web, run.config.environment)
    finally:  # a search that fails has also found nothing, and the card lists every query
        run.emit(ev.Searched(query, tuple(hit.url for hit in hits), agent=job.agent.id))
    if not hits:
        return prompt("no_results")
    listed = "\n".join(f"- {hit.title[:120]}\n  {hit.url}\n  {hit.snippet[:240]}" for hit in hits)
    return sources.as_data("Results. Fetch a page before you rely on it.", listed)


async def web_fetch(job: Job, url: str, question: str = "", part: int = 1) -> str:
    """Read a page or data file from the user, a search or another page."""
    run, question = job.agent.run, question or sources.question_of(job.agent)
    url = (await asyncio.to_thread(_allowed, run)).resolve(url)
    notes: list[str] = []
    if url not in run.state.sources or kind_of(run.state.sources[url].title) == "table":
        await _consent(job, f"read `{url[:300].replace('`', ' ')}`")
        fetched = await fetch(url, run.settings.web, fresh=run.options.fresh)
        if fetched.kind in ("data", "other"):
            return await _download(run, fetched)
        notes = await _store(run, url, fetched)
    source = run.state.sources[url]

    def excerpt() -> list[str]:
        text = run.store.blobs.read(source.blob).decode()
        return [
            passages.passages(text, question, sources.room(job.agent), part),
            *_links(run, source, question),
        ]

    return sources.as_data(
        f"{source.title[:200]}\n{url}", "\n\n".join([*await asyncio.to_thread(excerpt), *notes])
    )


async def search_sources(job: Job, query: str, part: int = 1) -> str:
    """Find passages in attached documents and fetched pages."""
    run = job.agent.run
    if not (sources.stored(run) or run.state.start.shelf):
        raise Refused("No document is attached, and no page has been fetched.")
    return await standing.search(job.agent, query, part)


async def _consent(job: Job, what: str) -> None:
    """A query can carry data out, so a thread that holds the user's data asks first."""
    run = job.agent.run
    async with run.consenting:
        states = (*run.history, run.state)
        if run.options.web or any(s.web_allowed for s in states) or not any(s.holds_data for s in states):
            return
        question = (
            f"The agent wants to {what}. This conversation holds your data, and a search could carry some of it "
            "out. Allow web searches and reading in this conversation?"
        )
        if "web" not in run.refused and await run.approved(question, job.agent.id):
            return run.emit(ev.WebAllowed())
        run.refused.add("web")
    if not run.attended:
        run.warn(
            "The web was not used: this conversation holds your data, and nobody was here to ask. Add --web."
        )
    raise Refused("The user has not allowed the web here. Go on without it, and say so.")


def _allowed(run: RunContext) -> AllowedUrls:
    """Only what the user wrote, a search gave or a page linked to. A plan is the model's writing."""
    allowed = AllowedUrls()
    for state in (*run.history, run.state):
        events = list(state.events)
        questions = {event.id for event in events if isinstance(event, ev.Asked) and not event.choices}
        questions -= {
            event.id for event in events if isinstance(event, ev.Asked) and event.kind != "question"
        }
        replies = [
            event.reply or "" for event in events if isinstance(event, ev.Answered) and event.id in questions
        ]
        allowed.add(urls_in("\n".join([state.start.prompt, *state.start.options.cells, *replies])))
        allowed.add(url for searched in list(state.searches) for url in searched.urls)
        for source in list(state.sources.values()):
            allowed.add([source.url, *_linked(run, source)] if "://" in source.url else ())
    return allowed


def _linked(run: RunContext, source: ev.SourceStored) -> list[str]:
    known = source.links and run.store.blobs.has(source.links)
    return run.store.blobs.read(source.links).decode().split("\n") if known else []


def _links(run: RunContext, source: ev.SourceStored, question: str) -> list[str]:
    """Data files, and the links whose addresses share most words with the question."""
    wanted = set(passages.terms(question)) - set(passages.terms(source.url))

    def merit(link: str) -> int:
        return len(wanted.intersection(passages.terms(link))) + link.endswith(
            (".csv", ".xlsx", ".json", ".pdf")
        )

    best = sorted(
        (link for link in _linked(run, source) if len(link) < 200 and merit(link)), key=merit, reverse=True
    )
    return ["Links:\n" + "\n".join(best[:MAX_LINKS_SHOWN])] if best else []


def _name(fetched: Fetched, name: str) -> str:
    return f"web/{zlib.crc32(fetched.final_url.encode() + fetched.body):08x}/{name}"


async def _store(run: RunContext, url: str, fetched: Fetched) -> list[str]:
    urls, notes = (url, fetched.final_url), []
    if fetched.kind == "document":
        path = await reading.add_file(run, _name(fetched, fetched.name), fetched.body, "web")
        document = await reading.read_document(run, path)
        await sources.keep(run, urls, document.title, document.text, urls_in(document.text))
        return [f"Saved as {path}. {document.note}".rstrip()]
    if fetched.kind == "text":
        text = await asyncio.to_thread(extract.decode, fetched.body, fetched.content_type)
        await sources.keep(run, urls, fetched.name, text, urls_in(text))
        return []
    page = await asyncio.to_thread(extract.extract, fetched.body, fetched.final_url, fetched.content_type)
    await sources.keep(run, urls, page.title, page.text, page.links)
    for number, table in enumerate(page.tables[:MAX_TABLES], 1):
        path = await reading.add_file(run, _name(fetched, f"table-{number}.csv"), table.csv.encode(), "web")
        notes.append(
            f"{table.caption[:80]}\n{await _way_to_read(run, path, number <= MAX_TABLES_DESCRIBED)}".strip()
        )
    return ["Its tables, for python:\n" + "\n".join(notes)] if notes else []


async def _way_to_read(run: RunContext, path: str, checked: bool) -> str:
    """A plain read_csv would turn the postcode 01067 into 1067, and Namibia into a gap."""
    with suppress(DeerFlowError):
        if checked:
            return await reading.describe_table(run, path, TABLE_CHARS)
    return f"As text, to convert with care: pd.read_csv({path!r}, dtype=str, keep_default_na=False)"


async def _download(run: RunContext, fetched: Fetched) -> str:
    path = await reading.add_file(run, _name(fetched, fetched.name), fetched.body, "web")
    text = ""
    if fetched.name.endswith(_QUOTABLE_DATA) and len(fetched.body) <= MAX_QUOTABLE_BYTES:
        text = await asyncio.to_thread(extract.decode, fetched.body, fetched.content_type)
    await sources.keep(run, [fetched.url], fetched.name, text)
    about = await reading.describe_table(run, path) if kind_of(path) == "table" else ""
    return sources.as_data(f"Saved as {path}. Name it in words; link it only with a quote from it.", about)
