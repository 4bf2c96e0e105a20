"""Finding the facts that bear on a question: by their words and cues, and for variety."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence

from deerflow_nb import ranking
from deerflow_nb.memory.facts import Fact
from deerflow_nb.memory.words import characters, stems, words

VARIED = 60  # how many of the best are chosen for variety as well
COVERED_WEIGHT = 0.7  # what is left of a word's weight each time that a chosen fact has it


class Index:
    def __init__(self, facts: Sequence[Fact]) -> None:
        self._facts = facts
        self._stems: dict[int, set[str]] = {}
        # One shared Chinese character says much less than a shared pair.
        self._index = ranking.Index(
            (" ".join(words(text)), " ".join(characters(text))) for text in map(_text, facts)
        )

    def search(self, question: str) -> Iterator[Fact]:
        """Every fact that shares a word with the question, best first.

        By score alone, many facts on one side topic would fill the budget. So a fact counts for less the more
        it resembles one already chosen (maximal marginal relevance).
        """
        matches = self._index.scores(words(question) + characters(question))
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

    def _stems_of(self, number: int) -> set[str]:
        if number not in self._stems:
            self._stems[number] = stems(_text(self._facts[number]))
        return self._stems[number]


def _text(fact: Fact) -> str:
    return " ".join((fact.content, *fact.cues))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (min(len(one), len(other)) or 1)
