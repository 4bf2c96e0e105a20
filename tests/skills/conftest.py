import pytest

from deerflow_nb.skills.catalogue import user_root


@pytest.fixture
def write_skill(project):
    """Writes a skill folder among the user's own, or below another root."""

    def write(place, front=None, body="Do it.", root=None):
        (folder := (root or user_root()) / place).mkdir(parents=True, exist_ok=True)
        front = f"name: {folder.name}\ndescription: About {folder.name}" if front is None else front
        (folder / "SKILL.md").write_text(f"---\n{front}\n---\n\n{body}\n")
        return folder

    return write
