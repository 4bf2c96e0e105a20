"""Dates, durations, time zones and frequencies, in forms that pandas 2 and 3 both read."""

import re
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from deerflow_nb.data.tree import Node, UnsupportedError, builds, require, splits

# No dots and no leading slash: a zone's name is looked up as a file.
ZONE_NAME = re.compile(r"[\w+:-]+(/[\w+-]+){0,3}", re.ASCII)
_OFFSETS: dict[str, Any] = {
    name: kind
    for name, kind in vars(pd.offsets).items()
    if isinstance(kind, type) and issubclass(kind, pd.offsets.BaseOffset) and name == kind.__name__
}


def split_zone(zone: Any) -> Node:
    """Take apart a time zone from the standard library, pytz or dateutil."""
    library, kind = type(zone).__module__.partition(".")[0], type(zone).__name__
    if type(zone) is timezone:
        return Node("zone.fixed", *zone.__getinitargs__())  # type: ignore[attr-defined]
    if library in ("pytz", "dateutil") and kind in ("_FixedOffset", "tzoffset", "tzutc"):
        return Node("zone.offset", kind, zone.utcoffset(None), zone.tzname(None))
    name = None
    if library == "zoneinfo":
        name = zone.key
    elif library == "pytz":
        name = zone.zone
    elif library == "dateutil" and kind == "tzfile":
        name = str(zone._filename).rpartition("zoneinfo/")[2]
    if not name or not ZONE_NAME.fullmatch(name):
        raise UnsupportedError(f"a time zone of type {kind} that has no standard name")
    return Node("zone.named", library, name)


@builds("zone.fixed")
def _build_fixed_zone(offset: timedelta, *name: str) -> tzinfo:
    return timezone(offset, *name)


@builds("zone.offset")
def _build_offset_zone(kind: str, offset: timedelta, name: str | None) -> object:
    pytz, dateutil = sys.modules.get("pytz"), sys.modules.get("dateutil.tz")
    if kind == "_FixedOffset" and pytz:
        return pytz.FixedOffset(offset // timedelta(minutes=1))
    if kind != "_FixedOffset" and dateutil:
        return dateutil.tzutc() if kind == "tzutc" else dateutil.tzoffset(name, offset)
    return timezone(offset)


@builds("zone.named")
def _build_named_zone(library: str, name: str) -> object:
    require(ZONE_NAME.fullmatch(name), "a time zone has a bad name")
    if library == "pytz" and "pytz" in sys.modules:
        return sys.modules["pytz"].timezone(name)
    if library == "dateutil" and "dateutil.tz" in sys.modules:
        return sys.modules["dateutil.tz"].gettz(name) or ZoneInfo(name)
    return UTC if (library, name) == ("pytz", "UTC") else ZoneInfo(name)


@splits(date)
def _split_date(value: date) -> Node:
    return Node("date", value.toordinal())


@builds("date")
def _build_date(ordinal: int) -> date:
    return date.fromordinal(ordinal)


@splits(time)
def _split_time(value: time) -> Node:
    return Node("time", value.replace(tzinfo=None).isoformat(), value.fold, value.tzinfo)


@builds("time")
def _build_time(clock: str, fold: int, zone: tzinfo | None) -> time:
    return time.fromisoformat(clock).replace(tzinfo=zone, fold=fold)


@splits(datetime)
def _split_datetime(value: datetime) -> Node:
    clock = value.replace(tzinfo=None).isoformat()
    return Node("datetime", clock, value.fold, value.tzinfo, value.utcoffset())


@builds("datetime")
def _build_datetime(clock: str, fold: int, zone: tzinfo | None, offset: timedelta | None) -> datetime:
    value = datetime.fromisoformat(clock).replace(tzinfo=zone, fold=fold)
    if offset is None or value.utcoffset() == offset:
        return value
    # pytz keeps the season in the zone object, and the name alone does not say which it was.
    fixed = value.replace(tzinfo=timezone(offset))
    local = fixed.astimezone(zone)
    return local if local.utcoffset() == offset else fixed


@splits(timedelta)
def _split_timedelta(value: timedelta) -> Node:
    return Node("timedelta", value.days, value.seconds, value.microseconds)


@builds("timedelta")
def _build_timedelta(days: int, seconds: int, microseconds: int) -> timedelta:
    return timedelta(days, seconds, microseconds)


@splits(pd.Timestamp)
def _split_timestamp(value: pd.Timestamp) -> Node:
    return Node("Timestamp", int(value.asm8.view("i8")), value.unit, value.tzinfo)


@builds("Timestamp")
def _build_timestamp(ticks: int, unit: Any, zone: tzinfo | None) -> pd.Timestamp:
    value = pd.Timestamp(np.datetime64(ticks, unit))
    return value if zone is None else value.tz_localize(UTC).tz_convert(zone)


@splits(pd.Timedelta)
def _split_pandas_timedelta(value: pd.Timedelta) -> Node:
    return Node("Timedelta", value.asm8)


@builds("Timedelta")
def _build_pandas_timedelta(value: np.timedelta64) -> pd.Timedelta:
    return pd.Timedelta(value)


@splits(type(pd.NaT))
def _split_nat(value: object) -> Node:
    return Node("NaT")


@builds("NaT")
def _build_nat() -> object:
    return pd.NaT


@splits(pd.Period)
def _split_period(value: pd.Period) -> Node:
    return Node("Period", value.ordinal, value.freq)


@builds("Period")
def _build_period(ordinal: int, freq: pd.offsets.BaseOffset) -> object:
    return pd.Period(ordinal=ordinal, freq=freq)  # type: ignore[call-overload]


@splits(*_OFFSETS.values())
def _split_offset(value: Any) -> Node:
    # By class, because the short names changed between versions: "M" became "ME".
    options = {key: option for key, option in sorted(value.kwds.items()) if key != "calendar"}
    parts = (type(value).__name__, int(value.n), bool(value.normalize), options)
    if "calendar" in value.kwds and not _same_calendar(_build_offset(*parts).calendar, value.calendar):
        raise UnsupportedError("a frequency with a calendar of its own")
    return Node("offset", *parts)


def _same_calendar(one: np.busdaycalendar, other: np.busdaycalendar) -> bool:
    return np.array_equal(one.weekmask, other.weekmask) and np.array_equal(one.holidays, other.holidays)


@builds("offset")
def _build_offset(kind: str, count: int, normalize: bool, options: dict[str, Any]) -> Any:
    require(not any(isinstance(option, range) for option in options.values()), "a frequency is malformed")
    return _OFFSETS[kind](n=count, normalize=normalize, **options)
