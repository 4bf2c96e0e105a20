"""Finding the facts that bear on a question: BM25 over each fact and its cues, in memory only."""

import heapq
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence

from deerflow_nb.memory.facts import Fact
from deerflow_nb.memory.words import characters, stems, words

MOST_TERMS = 300
CHARACTER_WEIGHT = 0.3  # one shared Chinese character says much less than a shared pair
VARIED = 60  # how many of the best are chosen for variety as well
COVERED_WEIGHT = 0.7  # what is left of a word's weight each time that a chosen fact has it


class Index:
    def __init__(self, facts: Sequence[Fact]) -> None:
        self._facts = facts
        self._stems: dict[int, set[str]] = {}
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute(
            "CREATE VIRTUAL TABLE facts USING fts5(words, characters, content='', tokenize='porter unicode61')"
        )
        texts = map(_text, facts)
        rows = ((n, " ".join(words(text)), " ".join(characters(text))) for n, text in enumerate(texts))
        with self._db:
            self._db.executemany("INSERT INTO facts (rowid, words, characters) VALUES (?, ?, ?)", rows)

    def __del__(self) -> None:
        self._db.close()

    def search(self, question: str) -> Iterator[Fact]:
        """Every fact that shares a word with the question, best first.

        By score alone, many facts on one side topic would fill the budget. So a fact counts for less the more
        it resembles one already chosen (maximal marginal relevance).
        """
        matches = self._matches(question)
        weights: dict[str, float] = defaultdict(lambda: 1.0)
        chosen: list[set[str]] = []
        # Scores only fall, so one needs bringing up to date only when it reaches the top.
        heap = [(-sum(scores.values()), number, 0, 0.0) for number, scores in matches.items()]
        heapq.heapify(heap)
        while heap:
            _, number, compared, likeness = heapq.heappop(heap)
            scores = matches[number]
            if len(chosen) == VARIED:
                yield self._facts[number]
            elif compared == len(chosen):
                yield self._facts[number]
                chosen.append(self._stems_of(number))
                weights.update({term: weights[term] * COVERED_WEIGHT for term in scores})
            else:
                own = self._stems_of(number)
                likeness = max(likeness, *(_overlap(own, other) for other in chosen[compared:]))
                score = (1 - likeness) * sum(weights[term] * part for term, part in scores.items())
                heapq.heappush(heap, (-score, number, len(chosen), likeness))

    def _matches(self, question: str) -> dict[int, dict[str, float]]:
        """For each fact, what each word of the question adds to its score."""
        terms = list(dict.fromkeys(words(question) + characters(question)))
        if len(terms) > MOST_TERMS:  # what is asked comes before or after what was pasted
            terms = terms[: MOST_TERMS // 2] + terms[-MOST_TERMS // 2 :]
        matches: dict[int, dict[str, float]] = defaultdict(dict)
        with self._lock:
            for term in terms:
                for number, score in self._db.execute(
                    "SELECT rowid, -bm25(facts, 1, ?) FROM facts WHERE facts MATCH ?",
                    (CHARACTER_WEIGHT, f'"{term}"'),
                ):
                    matches[number][term] = score
        return matches

    def _stems_of(self, number: int) -> set[str]:
        if number not in self._stems:
            self._stems[number] = stems(_text(self._facts[number]))
        return self._stems[number]


def _text(fact: Fact) -> str:
    return " ".join((fact.content, *fact.cues))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (min(len(one), len(other)) or 1)
