import random

from deerflow_nb.ranking import best

TEXTS = [
    "Tea is grown on hills.",
    "The tea task was cancelled.",
    "Die Preisliste für das Café",
    "茶叶价格上涨",
    "价值和风格",
    "half a pair \ud83d of surrogates",
]


def test_rare_words_count_most_and_common_ones_not_at_all():
    assert best(TEXTS, "tea cancellation") == [1, 0]
    assert best(TEXTS, "what is the") == best([], "tea") == []


def test_accents_endings_and_scripts_without_spaces():
    assert best(TEXTS, "CAFE") == best(TEXTS, "Preis", prefixes=True) == [2]
    assert best(TEXTS, "Preis") == []
    assert best(TEXTS, "价格是多少") == best(TEXTS, "茶") == [3]
    assert best(TEXTS, "surrogate") == [5]


def test_a_question_is_never_read_as_a_query_language():
    chance = random.Random(0)
    signs = ['"', "*", "(", "^", ":", "-", "NEAR", "NOT", "text:", "\0", "\ud800", "²", "ゝ", "・", " "]
    for _ in range(200):
        assert best(TEXTS, "".join(chance.choices(signs, k=8)) + " hills", prefixes=True)[0] == 0
