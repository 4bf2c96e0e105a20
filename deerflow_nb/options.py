"""What a caller asks of one run, besides the question."""

import functools
import operator
import re

from msgspec import Struct

from deerflow_nb.errors import UsageError

_AMOUNT = r"(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:\.\d+)?|\.\d+"  # even in millions, it fits 64 bits
_BUDGET = re.compile(rf"(\$?)({_AMOUNT})\s*([km](?=\s*tok))?\s*([a-z]*)")
_SECONDS = {"s": 1, "sec": 1, "min": 60, "mins": 60, "minutes": 60, "h": 3600, "hour": 3600, "hours": 3600}


class Budget(Struct, frozen=True, omit_defaults=True):
    usd: float | None = None
    tokens: int | None = None
    seconds: float | None = None

    def __or__(self, other: "Budget") -> "Budget":
        """Each kind of limit stays until the other gives one of that kind."""
        return Budget(other.usd or self.usd, other.tokens or self.tokens, other.seconds or self.seconds)

    @classmethod
    def parse(cls, text: str) -> "Budget":
        """Several are joined by +."""
        if "+" in text:
            return functools.reduce(operator.or_, map(cls.parse, text.split("+")))
        if match := _BUDGET.fullmatch(text.strip().lower()):
            dollar, number, scale, unit = match.groups()
            amount = float(number.replace(",", "")) * {"k": 1e3, "m": 1e6, None: 1}[scale]
            if amount > 0 and (unit == "usd" or (dollar and not unit)):
                return cls(usd=amount)
            if amount >= 1 and unit in ("token", "tokens") and not dollar:
                return cls(tokens=int(amount))
            if amount > 0 and unit in _SECONDS and not dollar:
                return cls(seconds=amount * _SECONDS[unit])
        raise UsageError(f"Cannot read the budget `{text}`. Write it as 0.50usd, 50000tokens or 5min.")


class Options(Struct, frozen=True, kw_only=True, omit_defaults=True):
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    cells: tuple[str, ...] = ()  # source of notebook cells to show the model
    model: str | None = None
    plan: bool = False
    review: bool = False
    web: bool | None = None
    network: bool = False
    delegate: bool = True
    memory: bool = True
    fresh: bool = False  # pages come from the web, not from the cache
    thinking: bool | None = None
    budget: Budget | None = None
