"""When a schedule fires. Times are seconds since 1970, which no change of the clocks makes ambiguous."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from deerflow_nb.errors import UsageError

MAX_CRON_CHARS = 400
_SHORTHAND = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


def zone_named(name: str | None) -> str:
    """By default the machine's. A name, unlike an offset, follows daylight saving."""
    import tzlocal

    try:
        return ZoneInfo(name or tzlocal.get_localzone_name() or "UTC").key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        which = f"`{name[:80]}` is not a time zone" if name else "This machine's time zone has no name"
        raise UsageError(f"{which}. Give one such as --timezone Europe/Paris.") from None


def read_cron(text: str, zone: str, now: float) -> str:
    cron = " ".join(_SHORTHAND.get(text.strip().lower(), text).split())
    try:
        if len(cron) > MAX_CRON_CHARS:
            raise CronSimError(f"It is over {MAX_CRON_CHARS} characters")
        if cron.count(" ") != 4:  # the library would take a sixth as seconds
            raise CronSimError("It needs five fields")
        if next_time(cron, zone, now) is None:
            raise CronSimError("No date fits it")
    except CronSimError as error:
        raise UsageError(
            f"Cannot use the cron expression `{cron[:80]}`. {error}. "
            'Write minute, hour, day, month and weekday, as in "0 9 * * MON".'
        ) from None
    return cron


def read_time(text: str, zone: str) -> float:
    try:
        given = datetime.fromisoformat(text.strip())
        written(at := given.replace(tzinfo=given.tzinfo or ZoneInfo(zone)).timestamp(), zone)
    except (ValueError, OverflowError, OSError):
        raise UsageError(f'Cannot read the time `{text[:80]}`. Write it as "2030-03-01 09:00".') from None
    return at


def times_after(cron: str, zone: str, after: float) -> Iterator[float]:
    for moment in CronSim(cron, local(after, zone)):
        # From within a repeated hour, the library can name a time of that hour's first pass.
        if moment.timestamp() > after:
            yield (after := moment.timestamp())


def next_time(cron: str, zone: str, after: float) -> float | None:
    return next(times_after(cron, zone, after), None)


def last_time(cron: str, zone: str, now: float) -> float:
    earlier = (moment.timestamp() for moment in CronSim(cron, local(now + 1, zone), reverse=True))
    return next((at for at in earlier if at <= now), 0.0)


def local(at: float, zone: str) -> datetime:
    return datetime.fromtimestamp(at, ZoneInfo(zone))


def written(at: float, zone: str) -> str:
    return local(at, zone).isoformat(timespec="seconds")


def in_words(cron: str | None, at: float | None, zone: str) -> str:
    if cron:
        return CronSim(cron, local(0, zone)).explain()
    return f"Once, at {local(at or 0, zone):%Y-%m-%d %H:%M}"
