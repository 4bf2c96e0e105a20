"""What the extracting model is asked, and how much of its reply is believed."""

import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import resources
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from deerflow_nb.errors import ModelError, UsageError
from deerflow_nb.memory import dates
from deerflow_nb.memory import facts as fa
from deerflow_nb.memory.backlog import Entry
from deerflow_nb.memory.merging import Merger, combined
from deerflow_nb.memory.shelf import Change, View
from deerflow_nb.memory.words import identity, stems, without_sentences
from deerflow_nb.store.threads import one_line

KNOWN_SHOWN, MOST_NEW, LONGEST_NEW = 30, 20, 500
_OF_A_PROJECT = ("decision", "other")


class Proposal(Struct):
    content: str
    category: str = "other"
    confidence: float = 0.0
    scope: str | None = None
    quote: str | None = None
    cues: list[str] | str | None = None
    replaces: list[str] | str | None = None
    expires: str | None = None


class Reply(Struct):
    facts: list[Any]
    summaries: dict[str, Any] | None = None


def instructions() -> str:
    return resources.files(__package__).joinpath("extract.md").read_text(encoding="utf-8")


def request(entries: Sequence[Entry], view: View) -> str:
    known = islice(view.candidates(" ".join(entry.prompt for entry in entries)), KNOWN_SHOWN)
    body = {
        "today": dates.day(entries[-1].at),
        "summaries": {name: summary.text for name, summary in view.summaries.items()},
        "known": [
            {"id": f.id, "scope": "project" if f.project else "user", "content": f.content[:LONGEST_NEW]}
            for f in known
        ],
        "exchanges": [{"user": entry.prompt, "assistant": entry.answer} for entry in entries],
    }
    return json.dumps(body, ensure_ascii=False)


def parse(text: str) -> Reply:
    """The object may come after thoughts, or inside a code fence."""
    text = text.rpartition("</think>")[2]
    for start in list(re.finditer(r'\{\s*"(?:facts|summaries)"', text))[:5]:
        with suppress(ValueError, msgspec.ValidationError, RecursionError):
            return msgspec.convert(
                {"facts": []} | json.JSONDecoder().raw_decode(text, start.start())[0], Reply
            )
    raise ModelError("The model's reply was not the JSON that memory asks for. Set roles.memory to another.")


class Learning:
    """Applies one reply. `seen` is what the model was shown; `current` is what the store holds now."""

    def __init__(self, entries: Sequence[Entry], seen: View, current: View, change: Change) -> None:
        self._last, self._seen, self._current, self._change = entries[-1], seen, current, change
        self._merger = Merger(change, current.facts)
        self._prompts = "\n".join(entry.prompt for entry in entries)
        self._said = stems(self._prompts)
        self._only_answered = stems("\n".join(entry.answer for entry in entries)) - self._said

    def apply(self, reply: Reply, min_confidence: float) -> None:
        for fact in self._current.facts:
            if fact.expired(time.time()):
                self._merger.remove(fact)
        for raw in reply.facts[:MOST_NEW]:
            with suppress(msgspec.ValidationError, UsageError, UnicodeError):  # the others may be sound
                proposal = msgspec.convert(raw, Proposal, strict=False)
                if proposal.confidence >= min_confidence:
                    self._learn(proposal)
        for name, text in (reply.summaries or {}).items():
            if name in fa.SUMMARIES and isinstance(text, str):
                self._summarise(name, one_line(text)[: fa.LONGEST_SUMMARY])

    def _learn(self, proposal: Proposal) -> None:
        category = fa.known_category(proposal.category)
        everywhere = proposal.scope == "user" and category not in _OF_A_PROJECT
        old = [fact for id in _listed(proposal.replaces) if (fact := self._merger.by_id.get(id))]
        content: str | None = one_line(proposal.content)
        if category in fa.STANDING or everywhere or old:
            content = self._in_the_users_words(proposal)
        if not content or any(
            fact.updated > self._last.at and fact.source != self._last.thread for fact in old
        ):
            return  # not the user's, or overtaken while it waited in the queue
        cues = (one_line(cue)[:60] for cue in _listed(proposal.cues)[: fa.MOST_CUES])
        fact = fa.Fact(
            content[:LONGEST_NEW],
            category,
            proposal.confidence,
            project=fa.USER if everywhere else self._last.project,
            source=self._last.thread,
            cues=tuple(cues),
            expires=_expiry(proposal.expires),
            created=self._last.at,
            updated=self._last.at,
        )
        kept = self._merger.add(fa.checked(fact))
        for replaced in old:
            # An exception for one project leaves the general rule in place.
            if replaced.id != kept.id and (replaced.project or everywhere):
                self._merger.remove(replaced)

    def _in_the_users_words(self, proposal: Proposal) -> str | None:
        """An answer may repeat a hostile page, so a word that only it supplied never gets to stand."""
        content, quote = one_line(proposal.content), one_line(proposal.quote or "")
        words = stems(content)
        if not words & self._only_answered:
            return content if words & self._said else None
        quoted = identity(quote).replace(" ", "") in identity(self._prompts).replace(" ", "")
        return quote if quoted and len(words & stems(quote)) >= len(words) / 3 else None

    def _summarise(self, name: str, text: str) -> None:
        seen, current = self._seen.summaries.get(name), self._current.summaries.get(name)
        foreign = self._only_answered - stems(seen.text if seen else "")
        text = without_sentences(text, lambda line: len(stems(line) & foreign) > len(stems(line)) / 3)
        if text:
            summary = fa.Summary(name, fa.scope_of_summary(name, self._last.project), text)
            self._change.put(summary if current == seen else combined(current, summary))


def _listed(value: list[str] | str | None) -> list[str]:
    return list(dict.fromkeys(re.split(r"\s*[,，]\s*", value) if isinstance(value, str) else value or ()))


def _expiry(text: str | None) -> float | None:
    return dates.read(text, end_of_day=True) if text and text[0].isdigit() else None
