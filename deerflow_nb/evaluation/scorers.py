"""How good one output is, from 0 to 1, and why."""

import asyncio
import inspect
import math
import numbers
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deerflow_nb.errors import UsageError
from deerflow_nb.evidence import numerals


class Score(NamedTuple):
    value: float  # NaN: the scorer itself failed
    reason: str = ""


def exact(output: Any, expected: Any) -> Score:
    """Only the space around a text is ignored. A text is compared with a number as that number is written."""
    if isinstance(output, str) and pd.api.types.is_scalar(expected):
        whole = isinstance(expected, float) and expected.is_integer()  # as in a column with other fractions
        same = _plain(output) in (_plain(str(expected)), str(int(expected)) if whole else None)
    elif isinstance(expected, pd.DataFrame | pd.Series):
        same = expected.equals(output)
    elif isinstance(output, pd.DataFrame | pd.Series | np.ndarray) or isinstance(expected, np.ndarray):
        same = np.array_equal(output, expected)
    else:
        same = output == expected
    return Score(float(same), "" if same else "It differs from what was expected.")


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())  # an accent can be stored in two ways


def numeric(output: Any, expected: Any, tolerance: float | str, question: str = "") -> Score:
    """Of a text, the first number that the question does not hold, so that listing many gains nothing."""
    if isinstance(expected, Mapping):
        found = output if isinstance(output, Mapping) else {}
        scores = {
            name: numeric(found.get(name), value, tolerance, question) for name, value in expected.items()
        }
        wrong = [f"{name}: {score.reason}" for name, score in scores.items() if not score.value]
        return Score(float(not wrong), " ".join(wrong))
    wanted = expected_number(expected)
    value = _first_number(output, question) if isinstance(output, str) else output
    if not isinstance(value, numbers.Number) or isinstance(value, bool | complex):
        return Score(0, "It has no number.")
    got = float(value)  # type: ignore[arg-type]
    close = math.isclose(got, wanted, rel_tol=1e-12) or abs(got - wanted) <= room(tolerance, wanted) * (
        1 + 1e-9
    )
    return Score(float(close), "" if close else f"It gives {got:.12g}, not {wanted:.12g}.")


def expected_number(expected: Any) -> float:
    try:
        return float(expected)
    except (TypeError, ValueError):
        raise UsageError(f"Numeric scoring needs a number as `expected`, not {expected!r:.80}.") from None


def room(tolerance: float | str, expected: float) -> float:
    """0.01 is absolute, and "1%" is relative."""
    if not (match := re.fullmatch(r"\s*([\d.]+(?:e[+-]?\d+)?)\s*(%?)\s*", str(tolerance))):
        raise UsageError(f'Cannot read the tolerance `{tolerance}`. Write it as 0.01, or as "1%".')
    return expected_number(match[1]) * (abs(expected) / 100 if match[2] else 1)


def _first_number(text: str, question: str) -> float | None:
    text, asked = numerals.narrowed(text), numerals.values_in(question)
    values = [
        -readings[0].value if numerals.is_negated(text, match.start()) else readings[0].value
        for match in numerals.PROSE_NUMERAL.finditer(text)
        if (readings := numerals.read(match[0]))
        and not re.match(r"[A-Za-z_]", text[match.start() - 1 : match.start()])
    ]
    return next((value for value in values if abs(value) not in asked), values[-1] if values else None)


async def by_function(function: Callable[..., Any], output: Any, expected: Any) -> Score:
    """It returns a truth value or a score, with a reason if it likes."""
    try:
        given = await asyncio.to_thread(function, output, expected)
        given = await given if inspect.isawaitable(given) else given
    except Exception as error:
        return Score(math.nan, f"The scorer raised {type(error).__name__}: {error}")
    value, reason = given if isinstance(given, tuple) and len(given) == 2 else (given, "")
    if not isinstance(value, numbers.Real | np.bool_) or not 0 <= float(value) <= 1:
        return Score(
            math.nan, f"The scorer must give True, False or a number from 0 to 1, not {value!r:.80}."
        )
    return Score(float(value), str(reason))
