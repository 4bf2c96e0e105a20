"""The `schedule` verb."""

import nbformat
import pytest

from deerflow_nb.cli import verbs
from deerflow_nb.cli.parsing import split
from deerflow_nb.cli.terminal import Terminal
from deerflow_nb.errors import DeerFlowError


@pytest.fixture
def say(project, capsys):
    def run(line):
        verbs.dispatch(Terminal(), "deerflow-nb", ["schedule", *split(line)])
        return capsys.readouterr().out

    return run


def saved():
    return Terminal().client.list_schedules()["schedules"]


def test_the_question_may_follow_the_options_and_a_comment_is_no_part_of_it(say):
    say('add --cron @daily "Rank  # 1" by # of rows   # it\'s for Monday')
    assert saved()[0]["prompt"] == "Rank  # 1 by # of rows"


def test_adding_again_makes_no_second_schedule_and_keeps_a_pause(say):
    add = 'add "What is new in tides?" --cron "0 9 * * MON" --timezone Asia/Tokyo'
    first = say(add)
    assert "At 09:00 on Monday (Asia/Tokyo)" in first and "No scheduler is running" in first
    [before] = saved()
    assert "is paused" in say(f"pause {before['name']}")
    assert "scheduled already" in say(add)
    assert "Changed" in say(add.replace("MON", "FRI"))
    [after] = saved()
    assert (after["id"], after["status"], after["cron"]) == (before["id"], "paused", "0 9 * * FRI")
    assert "Next:    Fri" in say(f"resume {before['id']}")
    say(add + " --name second")
    say(add.replace("tides", "wind"))
    assert len(saved()) == 3 and "second" in say("list")
    say("delete second")
    assert len(saved()) == 2


def test_a_preview_saves_nothing(say):
    assert say('preview "0 9 1 * *" -n 3 --timezone UTC').count("-01 09:00 +0000") == 3
    assert "Nothing is scheduled" in say("")


@pytest.mark.parametrize(
    ("given", "whole"),
    [
        ("", "1000000tokens+1h"),
        ("--budget 2usd", "2usd+1h"),
        ("--budget 5min", "5min+1000000tokens"),
        ("--budget 2usd --budget 9000tokens --budget 3h", "2usd+9000tokens+3h"),
    ],
)
def test_spending_and_time_are_always_limited(say, given, whole):
    say(f"add Hello --cron @daily {given}")
    assert saved()[0]["budget"] == whole


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("add --cron @daily", "question or a --notebook"),
        ("add Hello --notebook good.ipynb --cron @daily", "not both"),
        ("add Hello", "Say when"),
        ("add Hello --cron 0 9 * * MON", "in quotes|not an option|five fields"),
        ("add Hello --cron @daily --budget lots", "Cannot read the budget"),
        ("add Hello --cron @daily -f none.csv", "No file matches"),
        ("add Hello --cron @daily --deliver pigeon:1", "pigeon"),
        ("add Hello --cron @daily --name " + "x" * 81, "1 to 80"),
        ("add --notebook --cron @daily", "Say which notebook"),
        ("add --notebook none.ipynb --cron @daily", "no notebook"),
        ("add --notebook bad.ipynb --cron @daily", "not a notebook"),
        ("add --notebook good.ipynb --web --cron @daily", "on its cells"),
        ("pause", "Say which"),
        ("history nothing", "no schedule `nothing`"),
    ],
)
def test_mistakes_are_told_and_save_nothing(say, project, line, said):
    nbformat.write(nbformat.v4.new_notebook(), project / "good.ipynb")
    (project / "bad.ipynb").write_text("[1, 2]")
    with pytest.raises(DeerFlowError, match=said):
        say(line)
    assert saved() == []
