"""Traces numbers when there are sources, of which only the quoted words are evidence."""

import copy
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from deerflow_nb.citations.links import Link
from deerflow_nb.citations.units import scale_of_row
from deerflow_nb.events import Claim, Evidence
from deerflow_nb.evidence.gathering import Gathered
from deerflow_nb.evidence.matching import NOT_FOUND, Matcher
from deerflow_nb.evidence.mentions import Mention, find_mentions
from deerflow_nb.evidence.passages import Passage
from deerflow_nb.state import RunState

NOT_IN_ITS_QUOTE = "no quote in this sentence has this number, and no step computed it"
NOT_IN_A_QUOTE = "no output, profile, prompt or checked quote has this number"

_BEFORE_VERSION = re.compile(r"\bversion (?=[0-9])|\b(?:python|pandas|numpy) (?=[0-9]+\.[0-9])", re.I)

Span = tuple[int, int]


def check_numbers(
    answer: str,
    state: RunState,
    history: Sequence[RunState],
    sources: Mapping[str, str],
    citations: Sequence[tuple[Link, Claim]],
    reading_steps: Collection[str],
) -> list[Claim]:
    """A cited sentence has its own quotes and the steps. Any other also has the prompt and every quote."""
    quotes: dict[Span, list[Passage]] = defaultdict(list)
    for link, claim in citations:
        if claim.evidence:
            quotes[link.sentence].append(_quoted(claim.evidence, sources))
    by_sentence: dict[Span | None, list[Mention]] = defaultdict(list)
    for mention in find_mentions(_with_versions_shown(answer, [link for link, _ in citations])):
        around = [link for link, _ in citations if link.sentence[0] <= mention.start < link.sentence[1]]
        if not any(link.words_end <= mention.start < link.end for link in around):
            by_sentence[around[0].sentence if around else None].append(mention)
    if not by_sentence:
        return []

    # Whole sources still vouch for rows that a step typed in from them.
    gathered = Gathered(state, history, list(sources.items()))
    own = [each for each in gathered.passages if each.kind != "source" and each.step not in reading_steps]
    _ = gathered.parameters  # worked out once, for the copies to share

    def trace(mentions: list[Mention], passages: list[Passage]) -> dict[int, Evidence | str]:
        if not mentions:
            return {}
        narrowed = copy.copy(gathered)
        narrowed.passages = passages
        matcher = Matcher(narrowed, mentions)
        return {mention.start: matcher.match(mention) for mention in mentions}

    uncited = by_sentence.pop(None, [])
    cited = [mention for mentions in by_sentence.values() for mention in mentions]
    computed = trace(cited, [each for each in own if each.kind != "prompt"])
    claims = []
    for sentence, mentions in by_sentence.items():
        quoted = trace(mentions, quotes[sentence] if sentence else [])
        claims += [
            _claim(answer, each, NOT_IN_ITS_QUOTE, quoted[each.start], computed[each.start])
            for each in mentions
        ]
    found = trace(uncited, [*(quote for each in quotes.values() for quote in each), *own])
    return claims + [_claim(answer, each, NOT_IN_A_QUOTE, found[each.start]) for each in uncited]


def _quoted(quote: Evidence, sources: Mapping[str, str]) -> Passage:
    url, _, page = quote.step.rpartition("#page=")
    text = sources[quote.step] if quote.step in sources else sources[url].split("\f")[int(page) - 1]
    return Passage("source", quote.excerpt, step=quote.step, scale=scale_of_row(quote.excerpt, text))


def _with_versions_shown(answer: str, links: Sequence[Link]) -> str:
    """Tracing passes over "version 3.9" as a name. In a cited sentence it is a claim, which a tab uncovers."""

    def shown(match: re.Match[str]) -> str:
        is_cited = any(link.sentence[0] <= match.start() < link.sentence[1] for link in links)
        return f"{match[0][:-1]}\t" if is_cited else match[0]

    return _BEFORE_VERSION.sub(shown, answer)


def _claim(answer: str, mention: Mention, missing: str, *results: Evidence | str) -> Claim:
    text = answer[mention.start : mention.end]
    if evidence := next((each for each in results if isinstance(each, Evidence)), None):
        return Claim("number", text, mention.start, supported=True, evidence=evidence)
    reason = next((str(each) for each in results if each != NOT_FOUND), missing)
    return Claim("number", text, mention.start, supported=False, reason=reason)
