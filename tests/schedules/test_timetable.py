"""When schedules fire, on the days that clocks change and with times as people type them."""

import random
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
import tzlocal

from deerflow_nb import DeerFlowClient
from deerflow_nb.door import timetable
from deerflow_nb.errors import UsageError


def moment(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("zone", "cron", "after", "expected"),
    [
        # A skipped hour: once, as soon as the clocks have jumped.
        ("America/New_York", "30 2 * * *", "2027-03-13T12:00-05:00", "03-14T03:00-04:00 03-15T02:30-04:00"),
        ("Europe/Paris", "0,30 2,3 * * *", "2027-03-27T12:00+01:00", "03-28T03:00+02:00 03-28T03:30+02:00"),
        ("America/Santiago", "0 0 * * *", "2026-09-05T12:00-04:00", "09-06T01:00-03:00 09-07T00:00-03:00"),
        (
            "Australia/Lord_Howe",
            "15 2 * * *",
            "2026-10-03T12:00+10:30",
            "10-04T02:30+11:00 10-05T02:15+11:00",
        ),
        # A repeated hour: once, the first time, also for a scheduler that starts during the second.
        ("America/New_York", "30 1 * * *", "2026-10-31T12:00-04:00", "11-01T01:30-04:00 11-02T01:30-05:00"),
        ("America/New_York", "30 1 * * *", "2026-11-01T01:10-05:00", "11-02T01:30-05:00 11-03T01:30-05:00"),
        ("Australia/Sydney", "30 2 * * *", "2027-04-03T12:00+11:00", "04-04T02:30+11:00 04-05T02:30+10:00"),
        # Every hour means every real hour.
        ("Europe/London", "0 * * * *", "2026-10-25T00:30+01:00", "10-25T01:00+01:00 10-25T01:00+00:00"),
        ("Europe/London", "30 * * * *", "2027-03-28T00:00+00:00", "03-28T00:30+00:00 03-28T02:30+01:00"),
        ("Asia/Kolkata", "0 9 * * MON", "2027-03-27T00:00+05:30", "03-29T09:00+05:30 04-05T09:00+05:30"),
    ],
)
def test_days_on_which_the_clocks_change(zone, cron, after, expected):
    times = islice(timetable.times_after(cron, zone, moment(after)), 2)
    assert " ".join(timetable.local(at, zone).isoformat(timespec="minutes")[5:] for at in times) == expected


def changes_in(zone):
    days = [datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days) for days in range(365)]
    return [
        d for d in days if d.astimezone(zone).utcoffset() != (d + timedelta(1)).astimezone(zone).utcoffset()
    ]


def by_watching_the_clock(minutes, hours, fixed, zone, start, end):
    """Cron's rules, a minute at a time: a fixed time fires when the clock first reaches or passes it."""
    highest = datetime.fromtimestamp(start, zone).replace(tzinfo=None)
    for at in range(start + 60, end + 1, 60):
        shown = datetime.fromtimestamp(at, zone).replace(tzinfo=None)
        passed = [
            highest + timedelta(minutes=n + 1) for n in range((shown - highest) // timedelta(minutes=1))
        ]
        highest = max(highest, shown)
        if any(time.minute in minutes and time.hour in hours for time in (passed if fixed else [shown])):
            yield at


@pytest.mark.parametrize(
    "name", ["America/New_York", "Europe/Berlin", "Australia/Adelaide", "America/Santiago", "America/Havana"]
)
def test_around_each_change_the_times_are_those_of_a_watched_clock(name):
    zone, chance = ZoneInfo(name), random.Random(name)
    changes = changes_in(zone)
    assert len(changes) == 2
    for day in changes * 6:
        minutes, hours = chance.sample([0, 15, 30, 59], 2), chance.sample([23, 0, 1, 2, 3], 2)
        listed = [",".join(map(str, field)) for field in (minutes, hours)]
        cron, minutes, hours, fixed = chance.choice(
            [
                (f"{listed[0]} {listed[1]} * * *", minutes, hours, True),
                (f"{listed[0]} * * * *", minutes, range(24), False),
                (f"*/20 {listed[1]} * * *", (0, 20, 40), hours, False),
            ]
        )
        start, end = int(day.timestamp()) - 7200, int(day.timestamp()) + 30 * 3600
        expected = list(by_watching_the_clock(minutes, hours, fixed, zone, start, end))
        assert list(takewhile(end.__ge__, map(int, timetable.times_after(cron, name, start)))) == expected, (
            cron
        )
        for now in range(start, expected[-1], 1500):  # as after a restart
            assert timetable.next_time(cron, name, now) == next(at for at in expected if at > now), cron


def test_the_default_zone_is_the_machines_by_name(project, monkeypatch, request):
    request.addfinalizer(lambda: (monkeypatch.undo(), tzlocal.reload_localzone()))
    monkeypatch.setenv("TZ", "Europe/Paris")
    tzlocal.reload_localzone()
    preview = DeerFlowClient().preview_schedule(cron="0 9 1 1,7 *", count=2)
    assert preview["timezone"] == "Europe/Paris"
    assert {at[10:] for at in preview["times"]} == {"T09:00:00+01:00", "T09:00:00+02:00"}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"cron": "0 9 * *"}, "five fields"),
        ({"cron": "0 0 9 * * *"}, "five fields"),
        ({"cron": "61 9 * * *"}, "Bad minute"),
        ({"cron": "0 9 30 2 *"}, "day-of-month"),
        ({"cron": "1," * 100_000 + "1 * * * *"}, "Cannot use"),
        ({"cron": 5}, "plain text"),
        ({"cron": "@daily", "timezone": "Paris"}, "not a time zone"),
        ({"cron": "@daily", "timezone": "Europe"}, "not a time zone"),
        ({"cron": "@daily", "timezone": "../UTC"}, "not a time zone"),
        ({"cron": "@daily", "count": 10**9}, "1 to 100"),
        ({"at": "next week"}, "Cannot read the time"),
        ({"at": "01/02/2099"}, "Cannot read the time"),
        ({"at": "9999-12-31 23:59-12:00"}, "Cannot read the time"),
        ({"at": "2001-01-01 09:00"}, "has passed"),
        ({"at": "2099-01-01", "cron": "@daily"}, "Say when"),
        ({}, "Say when"),
    ],
)
def test_a_bad_time_is_refused_with_its_cause(project, given, said):
    with pytest.raises(UsageError, match=said):
        DeerFlowClient().preview_schedule(**given)


def test_any_expression_is_previewed_or_refused(project):
    client, chance, previewed = DeerFlowClient(), random.Random(1), 0
    pieces = ["*"] * 12 + [
        "1",
        "5",
        "7",
        "0",
        "L",
        "LW",
        "5L",
        "MON",
        "jan",
        "1-5",
        "*/2",
        "2#3",
        "?",
        "٣",
        "31",
    ]
    for _ in range(600):
        fields = [
            chance.choice(",,,/-").join(chance.choices(pieces, k=chance.choice([1, 1, 1, 2])))
            for _ in "12345"
        ]
        try:
            preview = client.preview_schedule(cron=" ".join(fields), timezone="Europe/Paris", count=2)
        except UsageError:
            continue
        previewed += 1
        assert preview["when"] and moment(preview["times"][0]) < moment(preview["times"][1])
    assert previewed > 20
