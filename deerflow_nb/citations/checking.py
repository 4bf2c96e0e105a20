"""Checks an answer's citations against the stored sources, and its numbers against quotes and steps."""

import functools
import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from deerflow_nb.citations.links import Link, find_links, local_path
from deerflow_nb.citations.quotes import Quotable
from deerflow_nb.events import Claim, Evidence
from deerflow_nb.evidence.tracing import trace_numbers
from deerflow_nb.state import RunState
from deerflow_nb.web.allowed import canonical

# These show a source's text or a search snippet, which counts only once it is quoted.
READING_TOOLS = frozenset(["web_search", "web_fetch", "search_sources"])

_AMOUNT_IN_WORDS = re.compile(
    r"\b(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:-[a-z]+)?|[a-z]+teen|one|two|three|four|five|six|seven"
    r"|eight|nine|ten|eleven|twelve) (?:per ?cent|hundred|thousand|[mb]illion|times)\b",
    re.IGNORECASE,
)

_FELL_WITH = "its sentence says {}, which no quote there and no step gives"
NOT_READ = "the run read no source with this URL"
NO_QUOTE = 'it has no quote; write [text](url "words from the source"), with \\" for a quote mark'


def check_answer(
    answer: str, state: RunState, history: Sequence[RunState], sources: Mapping[str, str]
) -> tuple[Claim, ...]:
    """The number and citation claims of an answer, in order. A citation falls with a number that it backs."""
    links = find_links(answer)
    reading = {
        step.call.id
        for run in (*history, state)
        for step in run.steps.values()
        if step.call.name in READING_TOOLS
        or (step.call.name == "read_file" and local_path(str(step.call.arguments.get("path"))) in sources)
    }
    if not (links or sources or reading):
        return trace_numbers(answer, state, history)
    from deerflow_nb.citations.numbers import check_numbers  # slow to import, like the tracing behind it

    citations = list(zip(links, _check_links(answer, links, sources), strict=True))
    numbers = check_numbers(answer, state, history, sources, citations, reading)
    claims = list(numbers)
    unsupported = [number for number in numbers if not number.supported]
    for link, claim in citations:
        loose = next((each for each in unsupported if _backs(link, each, links)), None)
        quoted = " ".join(other.quote for other in links if other.sentence == link.sentence)
        said = loose.text if loose else _unquoted_amount(answer[slice(*link.sentence)], quoted)
        label = answer[link.start + 1 : max(link.start, link.words_end)]
        said = said or label * (label.isdigit() and not re.search(rf"(?<![\d.]){label}(?!\d)", quoted))
        if said and claim.supported:
            reason = _FELL_WITH.format(said)
            claim = replace(claim, supported=False, evidence=None, reason=reason)
        claims.append(claim)
    return tuple(sorted(claims, key=lambda claim: claim.start))


def _backs(link: Link, number: Claim, links: Sequence[Link]) -> bool:
    """A number in the words of a link rests on that link, and any other on all those of its sentence."""
    if not link.sentence[0] <= number.start < link.sentence[1]:
        return False
    return next((other for other in links if other.start < number.start < other.end), link) is link


def first_causes(claims: Sequence[Claim]) -> list[Claim]:
    """What failed, less the numbers that only fell with the bad quote of their own link."""
    failed = [claim for claim in claims if not claim.supported]
    bad_quotes = [
        range(claim.start + 1, claim.start + len(claim.text))
        for claim in failed
        if claim.kind == "citation" and not claim.reason.startswith(_FELL_WITH.partition("{")[0])
    ]
    return [claim for claim in failed if not any(claim.start in link for link in bad_quotes)]


def _unquoted_amount(sentence: str, quoted: str) -> str:
    """An amount in words, such as "ninety percent", which tracing passes over."""
    amounts = (match[0] for match in _AMOUNT_IN_WORDS.finditer(sentence))
    return next((amount for amount in amounts if amount.split()[0].lower() not in quoted.lower()), "")


def _check_links(answer: str, links: Sequence[Link], sources: Mapping[str, str]) -> tuple[Claim, ...]:
    stored = {_key(url): url for url in sources}
    quotable = functools.cache(lambda url: Quotable(sources[url]))

    def support(link: Link) -> Evidence | str:
        if (url := link.url if link.url in sources else stored.get(_key(link.url))) is None:
            return NOT_READ
        if not (quote := " ".join(link.quote.split())):
            return NO_QUOTE
        named = re.search(r"#page=([0-9]{1,6})$", link.url)
        page = quotable(url).find(quote, int(named[1]) if named else 0)
        return (
            page
            if isinstance(page, str)
            else Evidence("source", quote, step=f"{url}#page={page}" if page else url)
        )

    claims = []
    for link in links:
        text, found = answer[link.start : link.end], support(link)
        if isinstance(found, Evidence):
            claims.append(Claim("citation", text, link.start, supported=True, evidence=found))
        else:
            claims.append(Claim("citation", text, link.start, supported=False, reason=found))
    return tuple(claims)


def _key(url: str) -> str:
    return canonical(url) if "://" in url else local_path(url)
