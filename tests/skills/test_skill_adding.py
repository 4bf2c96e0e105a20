"""Installing archives, saving runs, and the verb."""

import random
import stat
import zipfile
from types import SimpleNamespace

import pytest
from support.scripted import python

from deerflow_nb import DeerFlowClient
from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.skills import skills, skills_arguments
from deerflow_nb.errors import UsageError
from deerflow_nb.skills.adding import install_archive, save_skill
from deerflow_nb.skills.catalogue import user_root
from deerflow_nb.skills.methods import SkillMethods

ENTRY = "---\nname: tidy\ndescription: Tidy up\nlicense: MIT\n---\nRun scripts/run.py"
LINK = zipfile.ZipInfo("link")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16


class Client(DeerFlowClient, SkillMethods):
    pass


def pack(folder, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path := folder / "tidy.skill", "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, bytes(content) if isinstance(content, int) else content)
    return path


@pytest.fixture
def verb(project, capsys):
    def run(*words, last_run=None):
        skills_arguments(parser := Parser("skills"))
        surface = SimpleNamespace(client=Client(), last_run=last_run, thread_id=lambda: "none", variables={})
        skills(surface, parser.read(words))
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("top", ["", "./", "any/", "any\\"])
def test_an_archive_installs_once(project, top):
    pack(
        project,
        {f"{top}SKILL.md": ENTRY, f"{top}scripts/run.py": "MZ = 1", "__MACOSX/x": "", ".DS_Store": ""},
    )
    client = Client()
    result = client.install_skill("tidy.skill")
    assert (result["success"], result["skill_name"]) == (True, "tidy")
    described = {
        "name": "tidy",
        "description": "Tidy up",
        "license": "MIT",
        "category": "custom",
        "enabled": True,
    }
    assert client.get_skill("tidy") == described and client.get_skill("other") is None
    assert stat.S_IMODE((user_root() / "tidy/scripts/run.py").stat().st_mode) == 0o600
    with pytest.raises(UsageError, match="already there"):
        client.install_skill("tidy.skill")
    assert client.update_skill("tidy", enabled=False) == described | {"enabled": False}
    assert [len(client.list_skills(only)["skills"]) for only in (False, True)] == [11, 10]


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"../out.txt": "x"}, "plain path"),
        ({"a\\..\\..\\out.txt": "x"}, "plain path"),
        ({"C:out.txt": "x"}, "plain path"),
        ({LINK: "SKILL.md"}, "link"),
        ({"tool": b"\x7fELF\2\1"}, "compiled"),
        ({"tool.txt": b"MZ\x90\0"}, "compiled"),
        ({"zeros": 100_000_001}, "100 MB"),
        ({str(number): "" for number in range(4096)}, "4,096 files"),
        ({"a": "", "a/b": ""}, "clashes"),
        ({"SKILL.md": "---\nname: ../out\n---\nText"}, "letters, digits"),
    ],
)
def test_a_bad_archive_leaves_nothing(project, members, said):
    with pytest.raises(UsageError, match=said):
        install_archive(pack(project, {"SKILL.md": ENTRY} | members))
    assert list(user_root().iterdir()) == []


def test_other_files_are_refused(project):
    for members, method, said in [
        ({"SKILL.md": ENTRY, str(project / "out.txt"): "x"}, zipfile.ZIP_STORED, "plain path"),
        ({"a/SKILL.md": ENTRY, "b/SKILL.md": ENTRY}, zipfile.ZIP_STORED, "no SKILL.md"),
        ({"SKILL.md": ENTRY}, zipfile.ZIP_BZIP2, "plain ZIP"),
    ]:
        with pytest.raises(UsageError, match=said):
            install_archive(pack(project, members, method))
    with pytest.raises(UsageError, match="no file"):
        install_archive(project / "absent.skill")


def test_a_damaged_archive_installs_or_leaves_nothing(project):
    rng, path = random.Random(0), pack(project, {"SKILL.md": ENTRY, "scripts/run.py": "print(1)" * 20})
    whole, refused = path.read_bytes(), 0
    for number in range(300):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        path.write_bytes(damaged)
        try:
            assert install_archive(path, root := project / str(number)).body().endswith("Run scripts/run.py")
        except UsageError:
            refused += 1
            assert list(root.iterdir()) == []
    assert 100 < refused < 300


def test_any_question_and_code_survive_saving(project):
    question, code = 'Why: "this"?\n---\n{x} 为什么', "text = '''\n```\n'''"
    skill = save_skill("My Method", question, code, steps=["Load", "Load", "Sum"])
    assert (skill.name, skill.description) == ("my-method", 'Why: "this"? --- {x} 为什么')
    assert f"````python\n{code}\n````" in skill.body() and "1. Load\n2. Sum" in skill.body()


def test_the_verb_saves_the_code_that_worked(verb, model, sales, project):
    model.script(python("sales['nope']"), python("print(sales['revenue'].sum())"), "It is 61,875.")
    run = Client().run("Total revenue in `sales`?", inputs={"sales": sales})
    assert str(project / "skills/custom/total") in verb("save", "total", "--here", last_run=run)
    shown = verb("show", "total")
    assert "print(sales['revenue'].sum())" in shown and "nope" not in shown


def test_the_verb_lists_switches_and_explains(verb, write_skill, project):
    write_skill("wrong", "name: [")
    assert "Installed `tidy`" in verb("install", str(pack(project, {"SKILL.md": ENTRY})))
    assert verb("disable", "tidy") == "`tidy` is off.\n"
    assert verb("list", "tidy").splitlines()[2].split()[:3] == ["tidy", "user", "off"]
    assert verb("enable", "tidy") == "`tidy` is on.\n"
    assert "slides" in verb() and "wrong/SKILL.md is left out" in verb()
    for words, said in [
        (["show"], "Say which"),
        (["enable", "tidi"], "`tidy`"),
        (["save", "x"], "no completed"),
    ]:
        with pytest.raises(UsageError, match=said):
            verb(*words)
