import random

import pytest
from evidence.runs import SALES, bash, marked, python, run, shows

from deerflow_nb.evidence.tracing import trace_numbers

STYLES = [("{:.%df}", 1), ("{:,.%df}", 1), ("${:,.%df}", 1), ("{:.%df}%%", 0.01), ("{:.%df}k", 1e3)]
STYLES += [("{:.%df} million", 1e6), ("{:.%df}万", 1e4), ("{:.%df}亿", 1e8)]
SCRAPS = [
    *"0123456789" * 3,
    *",.-−%$|`*#[]()\n\n  \t万年月:/^{}\"'１e×\r\x0c",
    "May ",
    "Q1 ",
    "|---|\n",
    "9" * 400,
]


@pytest.mark.parametrize("seed", range(5))
def test_the_correct_rounding_is_traced_and_its_neighbours_are_not(seed):
    rng = random.Random(seed)
    for _ in range(100):
        (style, scale), places = rng.choice(STYLES), rng.randint(0, 3)
        shown = rng.uniform(3, 1800)
        step = shows(rng.choice(["{!r}", "result: {!r}", "{:.12e}"]).format(shown * scale))
        write = (style % places).format
        assert marked(f"It is {write(shown)}.", step) == []
        wrong = write(round(shown, places) + rng.choice([-1, 1]) * 10**-places)
        assert marked(f"It is {wrong}.", step) == [wrong]


@pytest.mark.parametrize("seed", range(5))
def test_any_text_gives_claims_in_order_at_their_offsets(seed):
    rng = random.Random(seed)
    for _ in range(150):
        answer, other = ("".join(rng.choices(SCRAPS, k=60)) for _ in range(2))
        state = run(SALES, python(other, answer), bash(other, other), prompt=other)
        reached = 0
        for claim in trace_numbers(answer, state, (), [("url", other)]):
            assert claim.text and claim.start >= reached and answer.startswith(claim.text, claim.start)
            assert claim.supported == (claim.evidence is not None) == (not claim.reason)
            reached = claim.start + len(claim.text)
