"""Plants good and bad citations over real pages, and counts those that pass.

python benchmarks/citations.py [FOLDER_OF_HTML] [SEED]    (default: Debian's python3-doc)
"""

import random
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from deerflow_nb import events as ev
from deerflow_nb.citations.checking import check_answer
from deerflow_nb.options import Options
from deerflow_nb.state import RunState
from deerflow_nb.web.extract import extract
from deerflow_nb.web.passages import passages

SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z][a-z]+ (?:[^.\n]|\.(?=\S)){40,240}\.(?= |$)", re.M)
NUMBER = re.compile(r"(?<= )[1-9][0-9]{1,3}(?=[ ,])")
Change = Callable[[str, random.Random], str]


def once(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Change:
    def change(text: str, rng: random.Random) -> str:
        if not (places := list(re.finditer(pattern, text))):
            return text
        at = rng.choice(places)
        new = replacement(at) if callable(replacement) else at.expand(replacement)
        return text[: at.start()] + new + text[at.end() :]

    return change


def other_number(match: re.Match[str]) -> str:
    return str(int(match[0]) + 1)


ORDINARY: dict[str, Change] = {
    "white space": once(" ", lambda match: "  \n\xa0"[match.start() % 3 :]),
    "quote marks": lambda text, _: text.translate(str.maketrans("’‘“”'\"", "''\"\"’”")),
    "hyphen at a line end": once(r"(?<=[a-z]{3})(?=[a-z]{3})", "-\n"),
    "hyphen or space": once(r"(?<=[a-z])-(?=[a-z])", " "),
    "ligature": once("fi", "ﬁ"),
    "first letter": lambda text, _: text[0].lower() + text[1:],
    "part of a sentence": lambda text, _: text.split(" ", 2)[2].rstrip("."),
    "ellipsis": once(r"(?<=.{20}) (?:the|an?) [a-z]+ (?=.{20})", " … "),
}
ALTERED: dict[str, Change] = {
    "word replaced": once(
        r"(?<= )[a-z]{5,}(?= )", lambda match: "always" if match[0] != "always" else "never"
    ),
    "word dropped": once(r"(?<= )[a-z]{3,} (?=\w)", ""),
    "words swapped": once(r"(?<= )([a-z]+) (?!\1 )([a-z]+)(?= )", r"\2 \1"),
    "negation added": once(r" (is|are|will|can) ", r" \1 not "),
    "negation behind an ellipsis": once(r" (?:not|never|only) ", " ... "),
    "number in the quote": once(NUMBER.pattern, other_number),
}


def cite(words: str, url: str, quote: str) -> str:
    title = re.sub(r'([\\"&])', r"\\\1", quote)
    return f'{words} [citation:Docs]({url} "{title}").'


def plant(sources: dict[str, str], seed: int, each: int) -> Iterator[tuple[bool, str, str]]:
    """Whether it is good, its kind, and the answer."""
    rng = random.Random(seed)
    pool = [(url, found[0]) for url, text in sources.items() for found in SENTENCE.finditer(text)]

    def drawn(change: Change = lambda text, _: text + " ") -> Iterator[tuple[str, str, str]]:
        rng.shuffle(pool)
        changed = ((url, quote, change(quote, rng)) for url, quote in list(pool))
        return (case for _, case in zip(range(each), (c for c in changed if c[1] != c[2]), strict=False))

    for is_good, changes in ((True, ORDINARY), (False, ALTERED)):
        for kind, change in changes.items():
            for url, _, quote in drawn(change):
                yield is_good, kind, cite("It is documented", url, quote)
    for url, quote, _ in drawn():
        yield False, "invented URL", cite("It is documented", url.replace(".html", "-guide.html"), quote)
        wrong = rng.choice([other for other, text in sources.items() if quote[:-1] not in text])
        yield False, "wrong source", cite("It is documented", wrong, quote)
    for url, quote, _ in drawn(once(NUMBER.pattern, "")):
        number = rng.choice(NUMBER.findall(quote))
        said = " ".join(re.findall(r"(?<= )[a-z]+(?= )", quote.partition(f" {number}")[0] + " ")[-3:])
        yield True, "number from the quote", cite(f"It says {said} {number}", url, quote)
        # The hardest wrong number is one that the same page has elsewhere.
        others = [n for n in NUMBER.findall(sources[url]) if n not in quote] or [str(int(number) + 7)]
        yield False, "number in the sentence", cite(f"It says {said} {rng.choice(others)}", url, quote)


def passes(answer: str, sources: dict[str, str]) -> bool:
    """In a run whose fetch showed the model the cited page."""
    call = ev.ToolCall("fetch", "web_fetch", {})
    shown = next((text for url, text in sources.items() if f"({url} " in answer), "")
    events: list[ev.Event] = [
        ev.RunStarted(thread="t", prompt="Research this.", options=Options()),
        ev.StepStarted(call=call),
        ev.StepFinished(call=call.id, result=shown),
    ]
    claims = check_answer(answer, RunState.fold("run", events), (), sources)
    (citation,) = (claim for claim in claims if claim.kind == "citation")
    return citation.supported


def main(folder: str = "/usr/share/doc/python3/html/library", seed: str = "1") -> None:
    paths = sorted(Path(folder).glob("*.html"))
    sources = {f"https://docs.test/{path.name}": extract(path.read_bytes()).text for path in paths}
    counts: Counter[tuple[bool, str]] = Counter()
    passed: Counter[tuple[bool, str]] = Counter()
    for is_good, kind, answer in plant(sources, int(seed), 50):
        counts[is_good, kind] += 1
        passed[is_good, kind] += (result := passes(answer, sources))
        if result != is_good:
            print("WRONG", kind, repr(answer))
    for is_good, name in ((True, "good"), (False, "bad")):
        kinds = [key for key in counts if key[0] == is_good]
        print(f"{name}: {sum(passed[key] for key in kinds)} of {sum(counts[key] for key in kinds)} pass")
        print(*(f"  {key[1]}: {passed[key]} of {counts[key]}" for key in kinds), sep="\n")
    whole = "\n".join(sources.values())
    print(f"{len(sources)} pages")
    for count in (300, 600):
        text = "\f".join(whole[at * 3000 : (at + 1) * 3000] for at in range(count))
        started = time.process_time()
        passages(text, "How is a running task cancelled after a timeout?", 8000)
        middle = time.process_time()
        quotes = SENTENCE.findall(text)[::20][:100]
        answer = "\n\n".join(cite("It is 12 of them", "uploads/book.pdf", quote) for quote in quotes)
        claims = check_answer(
            answer,
            RunState.fold("run", [ev.RunStarted(thread="t", prompt="", options=Options())]),
            (),
            {"uploads/book.pdf": text},
        )
        print(f"{count} pages, CPU: passages {middle - started:.2f} s", end=", ")
        print(f"{len(claims)} claims {time.process_time() - middle:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
