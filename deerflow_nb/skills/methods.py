"""The client's methods for skills, with DeerFlow's names and shapes."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict

from deerflow_nb.errors import NotFoundError, UsageError

if TYPE_CHECKING:
    from deerflow_nb.skills.catalogue import Catalogue
    from deerflow_nb.skills.skill import Skill


class SkillInfo(TypedDict):
    name: str
    description: str
    license: str | None
    category: Literal["public", "custom"]
    enabled: bool


class SkillList(TypedDict):
    skills: list[SkillInfo]


class SkillText(SkillInfo):
    text: str  # Markdown
    files: list[str]


class SkillInstalled(TypedDict):
    success: bool
    skill_name: str
    message: str


class SkillMethods:
    folder: Path
    _config_path: Path | None = None

    def skill_catalogue(self) -> "Catalogue":
        """The skills as they are now, with a line for each that is broken."""
        from deerflow_nb.skills.catalogue import load_catalogue

        return load_catalogue(self.folder, self._config_path)

    def list_skills(self, enabled_only: bool = False) -> SkillList:
        skills = self.skill_catalogue().skills.values()
        return {"skills": [_described(skill) for skill in skills if skill.enabled or not enabled_only]}

    def get_skill(self, name: str) -> SkillInfo | None:
        skill = self.skill_catalogue().skills.get(name)
        return _described(skill) if skill else None

    def read_skill(self, name: str) -> SkillText:
        skill = self._skill(name)
        return {**_described(skill), "text": skill.instructions, "files": skill.file_names()}

    def _skill(self, name: str) -> "Skill":
        try:
            return self.skill_catalogue().named(name)
        except UsageError as error:
            raise NotFoundError(str(error)) from None

    def update_skill(self, name: str, *, enabled: bool) -> SkillInfo:
        from deerflow_nb.skills.catalogue import switch

        if not isinstance(enabled, bool):
            raise UsageError(f"`enabled` takes True or False, not {enabled!r}.")
        switch(self._skill(name).name, enabled, self.folder, self._config_path)
        return _described(self._skill(name))

    def install_skill(self, skill_path: str | Path) -> SkillInstalled:
        """Unpack a `.skill` archive among the user's own skills."""
        from deerflow_nb.skills.adding import install_archive

        skill = install_archive(self.folder / Path(skill_path).expanduser())
        message = f"Installed `{skill.name}` in {skill.path.parent}."
        return {"success": True, "skill_name": skill.name, "message": message}


def _described(skill: "Skill") -> SkillInfo:
    return {
        "name": skill.name,
        "description": skill.description,
        "license": skill.license,
        "category": "public" if skill.origin == "built-in" else "custom",
        "enabled": skill.enabled,
    }
