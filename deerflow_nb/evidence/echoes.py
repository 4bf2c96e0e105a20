"""Tells which numbers in a step's output the model put there itself."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from deerflow_nb.evidence.numerals import Reading, narrowed
from deerflow_nb.evidence.origins import Origin

TYPED = "the code only printed it as a literal"
RETYPED = "it comes from typed-in data, which is neither the real input nor an exact copy from a source"

_PLACEHOLDER = re.compile(r"\n|\{[^{}]*\}|%[-.0-9]*[sdf]")
_DIGITS = re.compile(r"[0-9]+(?:\.[0-9]+)?")


class Echoes:
    def __init__(self, shown: Sequence[Origin], is_made_up: Callable[[Origin], bool]) -> None:
        self._shown = shown
        self._is_made_up = is_made_up

    def fault(self, line: str, start: int, end: int, reading: Reading | None) -> str:
        """Why the number at this place in a line of output is no evidence; empty when it is."""
        if self._is_in_typed_text(line, start, end) or (
            reading and self._is_typed_number(line, end, reading)
        ):
            return TYPED
        return RETYPED if self._is_from_typed_rows(line) else ""

    @cached_property
    def _snippets(self) -> dict[str, set[tuple[str, int]]]:
        """For each run of digits in a typed string: the text around it, and its place in that text."""
        found: dict[str, set[tuple[str, int]]] = {}
        for text in {text for origin in self._shown for text in origin.texts}:
            for piece in map(str.strip, _PLACEHOLDER.split(narrowed(text).replace('{"', '\n"'))):
                for digits in _DIGITS.finditer(piece):
                    first = max(0, digits.start() - 12)
                    around = piece[first : digits.end() + 12].replace(",", "\t")
                    found.setdefault(digits[0], set()).add((around, digits.start() - first))
        return found

    def _is_in_typed_text(self, line: str, start: int, end: int) -> bool:
        digits = _DIGITS.search(line, start, end)
        snippets = self._snippets.get(digits[0], ()) if digits else ()
        line, at = line.replace(",", "\t"), digits.start() if digits else 0
        return any(at >= offset and line.startswith(around, at - offset) for around, offset in snippets)

    @cached_property
    def _numbers(self) -> set[float]:
        quoted = {text for origin in self._shown for text in origin.texts if _DIGITS.fullmatch(text)}
        return {number for origin in self._shown for number in origin.numbers} | set(map(float, quoted))

    def _is_typed_number(self, line: str, end: int, reading: Reading) -> bool:
        def shows(number: float) -> bool:
            # A computed 0 or 3 is not taken for a typed 0.2 or 2.7 that was rounded.
            return reading.rounds(number) and abs(number - reading.value) <= number * 0.05

        return any(
            shows(number)
            or ((number < 1 or "%" in line[end : end + 2]) and shows(number * 100))
            or (reading.value < 1 < number and reading.value * 100 == number)
            or (line[end - 1].isalpha() and any(shows(number * scale) for scale in (1e3, 1e4, 1e6, 1e8, 1e9)))
            for number in self._numbers
        )

    @cached_property
    def _captions(self) -> tuple[list[set[str]], list[set[str]]]:
        """The fixed words of each output made from typed rows, and of each other result."""
        made_up: list[set[str]] = []
        sound: list[set[str]] = []
        for origin in self._shown:
            captions = {text.strip() for text in origin.texts if len(text.strip()) > 2}
            if self._is_made_up(origin):
                made_up.append(captions)
            elif not origin.is_typed:
                sound.append(captions)
        return made_up, sound

    def _is_from_typed_rows(self, line: str) -> bool:
        made_up, sound = self._captions
        if not made_up:
            return False

        def longest(outputs: list[set[str]]) -> int:
            return max(
                (len(caption) for captions in outputs for caption in captions if caption in line), default=0
            )

        # A line that cannot be told to be one of the sound results is doubted with the rest.
        return longest(made_up) >= longest(sound)
