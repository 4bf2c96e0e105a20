"""Finding, reading, listing and switching skills."""

import json
import os
import random
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from deerflow_nb.config.extensions import extension_files, read_extensions, update_extensions
from deerflow_nb.errors import ConfigError, UsageError
from deerflow_nb.skills.catalogue import load_catalogue, switch, user_root
from deerflow_nb.skills.finding import listing, search
from deerflow_nb.skills.paths import rewrite_paths


def custom(project):
    return {
        name: skill for name, skill in load_catalogue(project).skills.items() if skill.origin != "built-in"
    }


def test_the_built_in_skills_list_briefly_and_media_waits_for_an_endpoint(project):
    catalogue = load_catalogue(project)
    assert (len(catalogue.skills), len(catalogue.offered()), catalogue.problems) == (10, 8, ())
    assert len(listing(catalogue.offered(["image", "video"])).encode()) < 520
    assert catalogue.usable("image-generation", ["image"]).needs == "image"
    with pytest.raises(UsageError, match=r"media: \{video"):
        catalogue.usable("video-generation", ["image"])
    with pytest.raises(UsageError, match="Did you mean `slides`"):
        catalogue.usable("slide")


def test_later_roots_win_and_skills_may_be_nested_or_lone_files(project, write_skill):
    write_skill("charts")
    write_skill("team/deep/audit")
    write_skill("team/deep/audit/examples/inner")
    write_skill("report")
    write_skill("report", root=project / "skills/custom")
    (user_root() / "House Style.md").write_text("# Write as we do\n\nShort sentences.")
    (user_root() / "README.md").write_text("Our skills.")
    (user_root() / "team/notes.md").write_text("Not a skill.")
    found = custom(project)
    origins = {name: skill.origin for name, skill in found.items()}
    assert origins == {"audit": "user", "charts": "user", "house-style": "user", "report": "folder"}
    assert found["house-style"].description == "Write as we do"
    assert list(found["house-style"].files()) == ["SKILL.md"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"---\nname: x\ndescription: y\n", "not closed"),
        (b"---\nname: [x\n---\nText", "not valid YAML at line"),
        (b"---\n- a\n---\nText", "must hold"),
        (b"---\nname: ../up\n---\nText", "letters, digits"),
        (b"---\nallowed-tools: {a: b}\n---\nText", "must list"),
        (b"---\nname: fine\n---\nText", "same name"),
        (b"---\nname: x\n---\n", "no instructions"),
        (b"caf\xe9", "UTF-8"),
        pytest.param(b"x" * 300_000, "256 KB", id="large"),
        pytest.param(b"---\na: " + b"[" * 600 + b"\n---\nText", "YAML", id="deep"),
    ],
)
def test_a_broken_skill_is_reported_and_the_rest_load(project, write_skill, content, said):
    write_skill("fine")
    (write_skill("wrong") / "SKILL.md").write_bytes(content)
    [problem] = load_catalogue(project).problems
    assert said in problem and "wrong/SKILL.md" in problem
    assert list(custom(project)) == ["fine"]


def test_front_matter_as_people_write_it(project, write_skill):
    text = "\ufeff---\r\nname: 2024\r\ndescription: Use when: it rains\r\nmood: odd\r\n---\r\nA\r\n---\r\nB"
    (write_skill("any") / "SKILL.md").write_bytes(text.encode())
    skill = custom(project)["2024"]
    assert (skill.description, skill.body()) == ("Use when: it rains", "A\n---\nB")


@pytest.mark.parametrize(
    ("line", "tools"),
    [
        ("", None),
        ("allowed-tools:", None),
        ("allowed-tools: []", set()),
        ("allowed-tools: [web_search, read_file, mine]", {"web_search", "read_file", "mine"}),
        ("allowed-tools: Bash(git:*) Bash(git add:*) Read", {"bash", "read_file"}),
        (
            "allowed-tools: Grep, Edit, WebFetch, mcp__time__now",
            {"read_file", "str_replace", "web_fetch", "time_now"},
        ),
    ],
)
def test_allowed_tools(project, write_skill, line, tools):
    write_skill("one", f"description: d\n{line}")
    assert custom(project)["one"].allowed_tools == tools


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cp /mnt/user-data/uploads/a.csv /mnt/user-data/outputs/", "cp uploads/a.csv outputs/"),
        ("Path('/mnt/user-data') / f'/mnt/user-data/{name}'", "Path('.') / f'./{name}'"),
        ("Run /mnt/skills/public/a-b/scripts/x.py.", "Run uploads/skills/a-b/scripts/x.py."),
        ("/mnt/skills/integrations/lark/doc/x /mnt/skills/custom", "uploads/skills/doc/x uploads/skills"),
        ("保存到/mnt/user-data/outputs/图.png", "保存到outputs/图.png"),
        (
            "/mnt/user-database /srv/mnt/skills/a /mnt/skills2",
            "/mnt/user-database /srv/mnt/skills/a /mnt/skills2",
        ),
    ],
)
def test_paths_become_relative(text, expected):
    assert rewrite_paths(text) == expected


def test_files_are_rewritten_and_leave_out_dotfiles_and_outside_links(project, write_skill, tmp_path):
    body = "Run /mnt/skills/custom/team/dir/run.py and /mnt/skills/public/slides/scripts/deck.py"
    folder = write_skill("team/dir", "name: tool\ndescription: d", body)
    (folder / "run.py").write_bytes(b"# caf\xe9\nopen('/mnt/user-data/outputs/a')")
    (folder / "blob.bin").write_bytes(b"\0 /mnt/user-data/outputs")
    (folder / ".env").write_text("KEY=1")
    (outside := tmp_path / "private.md").write_text("private")
    for name, target in {
        "out": outside,
        "dir": tmp_path,
        "env": ".env",
        "alias.py": "run.py",
        "loop": "loop",
    }.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    catalogue = load_catalogue(project)
    skill, files = catalogue.skills["tool"], catalogue.skills["tool"].files()
    assert list(files) == ["SKILL.md", "alias.py", "blob.bin", "run.py"]
    assert (files["run.py"], files["blob.bin"]) == (
        b"# caf\xe9\nopen('outputs/a')",
        b"\0 /mnt/user-data/outputs",
    )
    assert (
        "files are in uploads/skills/tool/" in skill.body()
        and "Run uploads/skills/tool/run.py" in skill.body()
    )
    assert [used.name for used in catalogue.mentioned_in(skill.body())] == ["tool", "slides"]
    assert catalogue.rewrite_paths("/mnt/skills/custom/team/dir/run.py") == "uploads/skills/tool/run.py"
    before = skill.digest()
    (folder / ".env").write_text("KEY=2")
    assert skill.digest() == before
    (folder / "blob.bin").write_bytes(b"\0")
    assert skill.digest() != before


def test_only_the_users_own_links_may_lead_elsewhere(project, write_skill, tmp_path):
    elsewhere = write_skill("shared", root=tmp_path / "repository")
    (root := project / "skills/custom").mkdir(parents=True)
    (root / "shared").symlink_to(elsewhere)
    (root / "lone.md").symlink_to(elsewhere / "SKILL.md")
    (root / "entry").mkdir()
    (root / "entry/SKILL.md").symlink_to(elsewhere / "SKILL.md")
    (root / "circle").symlink_to(root)
    assert not custom(project) and len(load_catalogue(project).problems) == 3
    user_root().mkdir(parents=True)
    (user_root() / "shared").symlink_to(elsewhere)
    assert list(custom(project)["shared"].files()) == ["SKILL.md"]


def test_an_edit_is_seen_and_nothing_else_is_read_again(project, write_skill):
    write_skill("one")
    write_skill("two")
    before = custom(project)
    write_skill("one", body="Something else.")
    after = custom(project)
    assert after["one"].body() == "Something else." and after["two"] is before["two"]


def test_five_hundred_skills_list_within_bounds_and_can_be_found(project, write_skill):
    rng = random.Random(0)
    for number in range(500):
        words = " ".join(rng.choices(["sales", "report", "data", "team", "review", "weekly"], k=40))
        write_skill(f"skill-{number}", f"description: {words}")
    write_skill("zz-billing", "description: Reconcile invoices with payments")
    write_skill("zz-churn", "description: 分析客户流失的原因")
    skills = load_catalogue(project).offered()
    text = listing(skills, "Help with reconciling this invoice data", 1200)
    assert "zz-billing: " in text and "slides: " in text
    assert f"({len(skills) - text.count(chr(10))} more" in text
    assert all(len(listing(skills, "data", size)) <= size for size in rng.sample(range(3000), 30))
    assert [skill.name for skill in search(skills, "为什么客户流失？")] == ["zz-churn"]
    assert search(skills, "the zebra") == []


def test_switches_keep_other_keys_and_a_folder_cannot_undo_the_users(project):
    [(own, trusted)] = extension_files(project)
    update_extensions(own, lambda raw: raw.update(mcpServers={"a": {"env": {"K": "$K"}}}))
    local = project / "extensions_config.json"
    local.write_text(json.dumps({"skills": {"charts": {"enabled": True}, "report": {"enabled": False}}}))
    assert trusted and extension_files(project / "below") == [(own, True), (local, False)]
    switch("charts", False, project)
    assert {s.name for s in load_catalogue(project).skills.values() if not s.enabled} == {"charts", "report"}
    switch("report", True, project)
    assert load_catalogue(project).usable("report")
    assert read_extensions(own) == {
        "mcpServers": {"a": {"env": {"K": "$K"}}},
        "skills": {"charts": {"enabled": False}},
    }
    assert stat.S_IMODE(own.stat().st_mode) == 0o600


@pytest.mark.parametrize("content", ["{,}", "[]", '{"skills": {"charts": {"enabled": "no"}}}'])
def test_a_broken_switch_file_is_reported_and_never_overwritten(project, content):
    (path := project / "extensions_config.json").write_text(content)
    assert str(path) in load_catalogue(project).problems[0]
    with pytest.raises(ConfigError):
        switch("charts", True, project)
    assert path.read_text() == content


def test_changes_at_the_same_time_lose_nothing(tmp_path):
    path = tmp_path / "extensions_config.json"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: update_extensions(path, lambda raw: raw.update({str(n): n})), range(20)))
    assert sorted(read_extensions(path).values()) == list(range(20))
