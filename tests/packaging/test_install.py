"""The package as users get it: outside the checkout, with only its base dependencies."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.kernel import Kernel
from support.scripted import python

ROOT = Path(__file__).resolve().parents[2]
UV = [sys.executable, "-m", "uv"]
SHIPPED = {
    "deerflow_nb": "deerflow_nb",
    "magics": "deerflow_nb/magics",
    "skills": "deerflow_nb/builtin_skills",
}


def run(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in [*SHIPPED, "sidebar/bundle", "jupyter-config"]:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        run(*git, *words)
    return folder


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("source", "beside"),
    [("wheel", []), ("git", ["pandas<3", "ipykernel<7"])],
    ids=["wheel", "git with pandas 2"],
)
def test_the_magic_works_once_installed(repository, model, project, tmp_path, source, beside):
    requirement = f"deerflow-nb @ git+{repository.as_uri()}"
    if source == "wheel":
        files = [
            path.relative_to(repository)
            for name in SHIPPED
            for path in (repository / name).rglob("*")
            if path.is_file()
        ]
        run(*UV, "build", "-q", "--wheel", "--python", sys.executable, "-o", tmp_path / "dist", repository)
        [requirement] = (tmp_path / "dist").glob("*.whl")
        packed = {name for name in zipfile.ZipFile(requirement).namelist() if name.startswith("deerflow_nb/")}
        assert packed == {"/".join([SHIPPED[path.parts[0]], *path.parts[1:]]) for path in files}
    run(*UV, "venv", "-q", "--python", sys.executable, environment := tmp_path / "environment")
    run(*UV, "pip", "install", "-q", "--python", environment, requirement, *beside)

    model.script(python("totals = sales.groupby('kind').sum()\ntotals.plot.bar();"), "See `totals`.")
    kernel = Kernel(project, python=environment / "bin/python")
    try:
        kernel.run(
            "import deerflow_nb, pandas as pd\nsales = pd.DataFrame({'kind': list('aab'), 'n': [1, 2, 4]})"
        )
        cell = kernel.run("%%deerflow -r run --export report.ipynb\nTotal `sales`")
        assert cell.ok and "verified by running it again" in cell.text, cell.text
        assert kernel.value("[totals['n'].tolist(), len(run.figures)]") == [[3, 4], 1]
        assert kernel.value("deerflow_nb.__file__").startswith(str(environment))
        assert kernel.value("pd.__version__").startswith("2.") is bool(beside)
        assert "pip install" in kernel.run("%%deerflow -m local\nHello").error
    finally:
        kernel.close()
