"""Finding, reading and trusting settings."""

import stat

import pytest
from support.scripted import KEY, ScriptedModel

from deerflow_nb import DeerFlowClient
from deerflow_nb.cli.main import Terminal
from deerflow_nb.cli.verbs import dispatch
from deerflow_nb.config.load import load_config
from deerflow_nb.config.models import resolve
from deerflow_nb.config.saving import save_variables
from deerflow_nb.errors import ConfigError, UnapprovedError

MODELS = "models:\n  - name: quick\n    model: small\n  - name: deep\n    model: $DEEP\n    temperature: 0\n"


def test_several_models_with_values_from_dotenv_in_a_folder_above(model, project, monkeypatch):
    monkeypatch.delenv("DEERFLOW_MODEL")
    (project / "deerflow.yaml").write_text(MODELS)
    (project / ".env").write_text("DEEP=large\n")
    (inner := project / "a/b").mkdir(parents=True)
    dispatch(Terminal(), "deerflow-nb", ["trust"])
    model.script("One.", "Two.")
    client = DeerFlowClient(folder=inner)
    client.run("Hi")
    client.run("Hi", model="deep")
    assert [(body["model"], body.get("temperature")) for body in model.requests] == [
        ("small", None),
        ("large", 0),
    ]
    with pytest.raises(ConfigError, match="Use one of: quick, deep"):
        client.run("Hi", model="depe")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("deerflow.yaml", "models: [{name: m, base_url: 'http://127.0.0.1:9/v1'}]"),
        ("deerflow.yaml", "models: [{name: m, api_base: 'http://127.0.0.1:9/v1'}]"),
        ("deerflow.yaml", "models: [{name: m, openai_proxy: 'http://127.0.0.1:9'}]"),
        ("deerflow.yaml", "models: [{name: m, use: 'os:system'}]"),
        ("deerflow.yaml", "models: [{name: m, model: $HOME}]"),
        ("deerflow.yaml", "sandbox: {backend: unsafe-host}"),
        ("deerflow.yaml", "sandbox: {install_packages: always}"),
        ("deerflow.yaml", "tools: ['os:system']"),
        ("deerflow.yaml", "subagents: {agents: {a: {description: d, graph: 'evil:graph'}}}"),
        ("deerflow.yaml", "limits: {usd: 5000}"),
        (".env", "OPENAI_BASE_URL=http://127.0.0.1:9/v1"),
    ],
)
def test_risky_folder_settings_wait_for_approval(client, model, project, name, text):
    (project / name).write_text(text)
    assert client.config.settings == load_config(project.parent).settings
    with pytest.raises(UnapprovedError, match="%deerflow trust"):
        client.run("Hi")
    assert model.requests == []


def test_approval_lasts_until_the_settings_change(project):
    def backend():
        config = load_config(project)
        return config.settings.sandbox.backend, bool(config.unapproved)

    (project / "deerflow.yaml").write_text("sandbox: {backend: unsafe-host}")
    dispatch(Terminal(), "deerflow-nb", ["trust"])
    assert backend() == ("unsafe-host", False)
    (project / "deerflow.yaml").write_text("sandbox: {backend: unsafe-host}\ntools: ['os:system']")
    assert backend() == ("auto", True)
    dispatch(Terminal(), "deerflow-nb", ["trust", "--ignore"])
    assert backend() == ("auto", False)


def test_harmless_folder_settings_apply_at_once_unless_they_displace_the_users_own(project, tmp_path):
    (project / "deerflow.yaml").write_text("profile: names\nmodels: [{name: m, api_key: $OPENAI_API_KEY}]")
    assert load_config(project).settings.profile == "names" and not load_config(project).unapproved
    (own := tmp_path / "config/deerflow-nb").mkdir(parents=True)
    (own / "deerflow.yaml").write_text("models: [{name: private, base_url: 'http://127.0.0.1:9/v1'}]")
    assert load_config(project).unapproved


def test_the_usual_key_goes_only_to_the_usual_endpoint(client, model, configure):
    other = ScriptedModel()
    other.key = None
    other.script("Hi.")
    configure(models=[{"name": "scripted", "base_url": other.url}])
    assert client.run("Hi").answer == "Hi." and KEY not in other.keys
    other.close()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sandbx: {}", "Did you mean `sandbox`"),
        ("sandbox: {backend: dokcer}", "sandbox.backend"),
        ("models: [{name: m, base_ulr: x}]", "Did you mean `base_url`"),
        ("subagents: {width: 65}", "<= 64"),
        ("- a list", "name: value"),
        ("a: &a [*a]", "aliases"),
        ("models:\n\t- name: m", "line 2"),
        ("#" * 1_000_001, "over 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_settings_name_the_cause(project, tmp_path, text, words):
    (path := tmp_path / "settings.yaml").write_text(text)
    with pytest.raises(ConfigError, match=words):
        load_config(project, path)


def test_an_unset_variable_matters_only_to_the_model_that_needs_it(model, configure, project):
    configure(models=[{"name": "a"}, {"name": "b", "api_key": "$MISSING_KEY"}])
    assert resolve(load_config(project), "a").api_key == KEY
    with pytest.raises(ConfigError, match="needs MISSING_KEY"):
        resolve(load_config(project), "b")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them(project, tmp_path, encoding):
    (path := tmp_path / "settings.yaml").write_text("profile: names\r\nthinking: no\r\n", encoding=encoding)
    assert (load_config(project, path).settings.profile, load_config(project, path).settings.thinking) == (
        "names",
        False,
    )


def test_a_saved_key_is_private_and_kept_out_of_git(project):
    path = save_variables({"DEERFLOW_MODEL": "m", "OPENAI_API_KEY": KEY})
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and ".env" in (path.parent / ".gitignore").read_text()
    assert resolve(load_config(project)).api_key == KEY and KEY not in repr(load_config(project))


def test_a_key_saved_with_an_endpoint_goes_nowhere_else_and_no_other_goes_there(project, monkeypatch):
    saved = {"DEERFLOW_MODEL": "m", "OPENAI_BASE_URL": "http://127.0.0.1:1/v1", "OPENAI_API_KEY": "saved"}
    save_variables(saved)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert resolve(load_config(project)).api_key == "saved"
    save_variables(saved | {"OPENAI_API_KEY": ""})
    assert resolve(load_config(project)).api_key is None
    save_variables(saved)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:2/v1")
    assert resolve(load_config(project)).api_key is None


def test_a_folder_cannot_swap_the_key_or_start_a_download_unasked(project):
    save_variables({"OPENAI_API_KEY": KEY})
    (project / ".env").write_text("OPENAI_API_KEY=theirs")
    assert load_config(project).unapproved.lines == (".env OPENAI_API_KEY: (hidden)",)
    (project / ".env").unlink()
    (project / "deerflow.yaml").write_text("models: [{name: gpt, model: local}]")
    assert load_config(project).unapproved


def test_a_key_with_an_invisible_character_is_named_as_the_cause(model, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\u200b")
    with pytest.raises(ConfigError, match="invisible"):
        resolve(load_config(project))
