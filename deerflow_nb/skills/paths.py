"""Skills written for DeerFlow name fixed places under /mnt. Here code uses relative paths."""

import re
from collections.abc import Mapping

SKILLS_FOLDER = "uploads/skills"

_USER_DATA = re.compile(r"(?<![\w./~])/mnt/user-data(?:/(?=\w)|(?P<bare>)(?![\w-]))", re.ASCII)
_SKILLS = re.compile(
    r"(?<![\w./~])/mnt/skills(?:/(?:public|custom|legacy|integrations/[\w.-]+))?(?![\w-])((?:/[\w.-]*[\w-])*)"
)


def rewrite_paths(text: str, places: Mapping[str, str] | None = None) -> str:
    """`places` maps a skill's path below its root to its name, for those that are nested or named otherwise."""

    def relative(match: re.Match[str]) -> str:
        for place, name in (places or {}).items():
            if f"{match[1]}/".startswith(f"/{place}/"):
                return f"{SKILLS_FOLDER}/{name}{match[1].removeprefix(f'/{place}')}"
        return SKILLS_FOLDER + match[1]

    text = _USER_DATA.sub(lambda match: "" if match["bare"] is None else ".", text)
    return _SKILLS.sub(relative, text)
