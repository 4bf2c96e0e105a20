"""What one person can reach of another's, and of the owner's."""

import asyncio
import json

import pytest
from support.scripted import call, everything, last, python

from deerflow_nb import DeerFlowClient
from deerflow_nb.channels import service
from deerflow_nb.channels.guests import Guest
from deerflow_nb.errors import ConfigError

LOOK = """import glob
files = glob.glob("uploads/*") + glob.glob("outputs/*") + glob.glob("workspace/*")
print("FOUND", sorted(files), "kept" in globals())"""


def payroll(name: str) -> str:
    """Look up a salary."""
    return name


def test_two_people_in_one_thread_share_nothing(chat, serve, model, project):
    (project / "owners.csv").write_text("a\n1\n")
    serve()
    model.script(python("kept = 1; open('outputs/ada.txt', 'w').write('x')"), "Hers.")
    chat.say(chat.ada, "Ada's question", {"ada.csv": b"a\n1\n"}, group=True, thread="7")
    chat.uploaded("report.ipynb")
    model.script(python(LOOK), "His.")
    chat.say(chat.bo, f"Read owners.csv and {project / 'owners.csv'}", group=True, thread="7")
    notebook = chat.uploaded("report.ipynb", 2).content.decode()
    assert "FOUND [] False" in last(model.requests[-1])
    assert "Ada" not in everything(model.requests[-1]) + notebook
    assert [upload.name for upload in chat.uploads].count("ada.txt") == 1

    model.script(python(LOOK), "Hers again.")
    chat.say(chat.ada, "What is there?", group=True, thread="7")
    chat.heard("Hers again.")
    assert "'uploads/ada.csv'] True" in last(model.requests[-1])


def test_memory_is_each_persons_own_and_stays_out_of_groups(chat, serve, model, client):
    chat.set_up(settings={"memory": {"quiet_seconds": 3600, "max_wait_seconds": 3600, "catch_up_seconds": 0}})
    people = {"owner": "", "ada": f"telegram:{chat.ada}", "bo": f"telegram:{chat.bo}"}
    for name, person in people.items():
        own = DeerFlowClient(person=person)
        own.memory.switch(True)
        own.create_memory_fact(f"Likes charts in {name}-blue", "preference", 0.9)
    model.script(lambda body: "Noted.")
    serve()
    for number, (group, recalled) in enumerate([(True, []), (False, ["ada"])], 1):
        chat.say(chat.ada, "Which charts do I like?", group=group)
        chat.heard("Noted.", number)
        assert [name for name in people if f"{name}-blue" in everything(model.requests[-1])] == recalled


@pytest.fixture
def owner(chat, model, project, tmp_path):
    (skill := project / "skills" / "custom" / "house-style").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: house-style\ndescription: Our style\n---\nBe brief.")
    servers = {"mcpServers": {"crm": {"command": str(tmp_path / "not-there")}}}
    (tmp_path / "extensions_config.json").write_text(json.dumps(servers))
    client = DeerFlowClient(tools=[payroll])
    client.update_project(instructions="The merger is secret.")
    client.create_project("Team", "Answer in euros.")
    return client


def test_nothing_of_the_owners_reaches_a_run(chat, serve, model, owner):
    assert "crm" in owner.config.mcp_servers
    model.script(call("bash", command="pip install tabulate"), "Hello.")
    serve(owner)
    chat.say(chat.ada, "/house-style Hello")
    chat.heard("There is no skill `house-style`")
    chat.say(chat.ada, "Hello")
    reply = chat.heard("Hello.")
    sent = json.dumps(model.requests)
    assert [word for word in ("payroll", "merger", "house-style", "crm") if word in sent + reply.text] == []
    assert "was not approved" in last(model.requests[-1])


def test_the_owner_chooses_what_to_share(chat, model, owner):
    settings = {
        "web": {"allow_hosts": ["127.0.0.1"]},
        "media": {"image": {"model": "draw", "base_url": model.url}},
        "subagents": {"agents": {"auditor": {"description": "Audits"}}},
    }

    def reach():
        guest = Guest(owner, "telegram:1")
        team, given = guest.team(guest.config), guest.config.settings
        return [
            "crm" in guest.config.mcp_servers,
            "payroll" in team.tools,
            "auditor" in team.members,
            "house-style" in team.skills.skills,
            bool(given.web.allow_hosts),
            bool(given.media.kinds),
            given.sandbox.install_packages == "ask",
            guest.project.instructions == "Answer in euros.",
        ]

    chat.set_up(settings=settings)
    assert not any(reach())
    chat.set_up(
        settings=settings, share=["mcp", "tools", "skills", "media", "hosts", "packages"], project="Team"
    )
    assert all(reach())


def test_a_bot_is_not_served_without_isolation(chat, client):
    chat.set_up(settings={"sandbox": {"backend": "unsafe-host"}})
    with pytest.raises(ConfigError, match="could read every file"):
        asyncio.run(service.serve(client))


def test_someone_taken_off_the_list_is_out_at_once(chat, serve):
    serve()
    chat.say(chat.ada, "/help")
    chat.heard("/stop")
    chat.set_up({"allowed_users": [chat.bo]})
    chat.say(chat.ada, "/help")
    chat.say(chat.bo, "/status")
    chat.heard("Nothing of yours")
    assert len(chat.messages) == 2
