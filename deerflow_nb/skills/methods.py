"""The client's methods for skills, with DeerFlow's names and shapes."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from deerflow_nb.errors import UsageError

if TYPE_CHECKING:
    from deerflow_nb.skills.catalogue import Catalogue
    from deerflow_nb.skills.skill import Skill


class SkillMethods:
    folder: Path
    _config_path: Path | None = None

    def skill_catalogue(self) -> "Catalogue":
        """The skills as they are now, with a line for each that is broken."""
        from deerflow_nb.skills.catalogue import load_catalogue

        return load_catalogue(self.folder, self._config_path)

    def list_skills(self, enabled_only: bool = False) -> dict[str, list[dict[str, Any]]]:
        skills = self.skill_catalogue().skills.values()
        return {"skills": [_described(skill) for skill in skills if skill.enabled or not enabled_only]}

    def get_skill(self, name: str) -> dict[str, Any] | None:
        skill = self.skill_catalogue().skills.get(name)
        return _described(skill) if skill else None

    def update_skill(self, name: str, *, enabled: bool) -> dict[str, Any]:
        from deerflow_nb.skills.catalogue import switch

        if not isinstance(enabled, bool):
            raise UsageError(f"`enabled` takes True or False, not {enabled!r}.")
        switch(self.skill_catalogue().named(name).name, enabled, self.folder, self._config_path)
        return _described(self.skill_catalogue().named(name))

    def install_skill(self, skill_path: str | Path) -> dict[str, Any]:
        """Unpack a `.skill` archive among the user's own skills."""
        from deerflow_nb.skills.adding import install_archive

        skill = install_archive(self.folder / Path(skill_path).expanduser())
        message = f"Installed `{skill.name}` in {skill.path.parent}."
        return {"success": True, "skill_name": skill.name, "message": message}


def _described(skill: "Skill") -> dict[str, Any]:
    return {
        "name": skill.name,
        "description": skill.description,
        "license": skill.license,
        "category": "public" if skill.origin == "built-in" else "custom",
        "enabled": skill.enabled,
    }
