"""Times as people and DeerFlow write them."""

import datetime

from deerflow_nb.errors import UsageError


def written(at: float) -> str:
    return datetime.datetime.fromtimestamp(at, datetime.UTC).isoformat().replace("+00:00", "Z")


def day(at: float) -> str:
    return datetime.date.fromtimestamp(at).isoformat()


def read(value: object, *, end_of_day: bool = False) -> float:
    """A time without a zone is UTC. With `end_of_day`, a bare date lasts until its local midnight."""
    text = str(value).strip()
    try:
        moment = datetime.datetime.fromisoformat(text)
        if not 1971 <= moment.year <= 2999:
            raise ValueError(text)
    except ValueError:
        raise UsageError(f"`{text[:40]}` is not a date from 1971 to 2999. Write it as YYYY-MM-DD.") from None
    if end_of_day and len(text) <= len("YYYY-MM-DD"):
        return moment.replace(hour=23, minute=59, second=59).timestamp()
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
