"""The package as users get it: outside the checkout, with only its base dependencies."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from support.installed import check_command, check_notebook, check_server

ROOT = Path(__file__).resolve().parents[2]
DATA = "deerflow_nb-{version}.data/data"
SHIPPED = {
    "deerflow_nb": "deerflow_nb",
    "magics": "deerflow_nb/magics",
    "skills": "deerflow_nb/builtin_skills",
    "sidebar/bundle": f"{DATA}/share/jupyter/labextensions/deerflow-nb",
    "jupyter-config": f"{DATA}/etc/jupyter/jupyter_server_config.d",
}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

pytestmark = pytest.mark.timeout(600)


def uv(*words):
    return subprocess.run([sys.executable, "-m", "uv", *words], check=True, stdout=subprocess.PIPE).stdout


def install(environment, *words):
    uv("venv", "-q", "--python", sys.executable, environment)
    uv("pip", "install", "-q", "--python", environment, *words)
    listed = json.loads(uv("pip", "list", "--format", "json", "--python", environment))
    return {package["name"]: package["version"] for package in listed}


def names(requirements):
    return {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    for name in SHIPPED:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def test_the_wheel_built_from_the_sdist_is_complete_and_works(source, model, project, tmp_path):
    files = {
        f"{place.format(**PROJECT)}/{path.relative_to(source / name)}"
        for name, place in SHIPPED.items()
        for path in (source / name).rglob("*")
        if path.is_file()
    }
    uv("build", "-q", "--python", sys.executable, "-o", tmp_path / "dist", source)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == files

    installed = install(environment := tmp_path / "environment", wheel)
    extras = [group for name, group in PROJECT["optional-dependencies"].items() if name != "dev"]
    optional = set().union(*map(names, extras)) - names(PROJECT["dependencies"])
    assert "duckdb" in optional and optional.isdisjoint(installed)
    check_notebook(environment, project, model)
    check_server(environment, project, model)
    local = [environment / "bin/deerflow-nb", "-m", "local", "Hello"]
    assert b"pip install" in subprocess.run(local, stdin=subprocess.DEVNULL, capture_output=True).stderr


def test_a_git_url_works_beside_pandas_2(source, model, project, tmp_path):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        subprocess.run([*git, *words], check=True)
    requirement = f"deerflow-nb @ git+{source.as_uri()}"
    installed = install(environment := tmp_path / "environment", requirement, "pandas<3", "ipykernel<7")
    assert installed["pandas"].startswith("2.") and installed["ipykernel"].startswith("6.")
    check_notebook(environment, project, model)
    check_command(environment, project, model)
