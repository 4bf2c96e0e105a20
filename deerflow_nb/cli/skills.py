"""The verb that lists, switches and adds skills."""

from typing import TYPE_CHECKING, Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import UsageError
from deerflow_nb.views.text import printable, table

if TYPE_CHECKING:
    from deerflow_nb.skills.catalogue import Catalogue
    from deerflow_nb.skills.skill import Skill


def skills_arguments(parser: Parser) -> None:
    actions = ["list", "show", "enable", "disable", "install", "save"]
    parser.add_argument("action", nargs="?", choices=actions, default="list")
    parser.add_argument(
        "name", nargs="?", help="a skill; with `install`, a .skill file; with `list`, a keyword"
    )
    parser.add_argument("--here", action="store_true", help="with `save`: into this folder's skills/custom/")


def skills(surface: Surface, options: Any) -> None:
    """List, show, enable, disable or install skills, or save the last run as one."""
    client = surface.client
    action, name = options.action, options.name
    if options.here and action != "save":
        raise UsageError("--here goes only with `skills save NAME`.")
    if action == "list":
        said = _listed(client.skill_catalogue(), name)
    elif not name:
        raise UsageError(f"Say which: skills {action} {'FILE.skill' if action == 'install' else 'NAME'}")
    elif action == "show":
        said = _shown(client.skill_catalogue().named(name))
    elif action == "install":
        said = client.install_skill(name)["message"]
    elif action == "save":
        said = _save(surface, name, options.here)
    else:
        on = client.update_skill(name, enabled=action == "enable")["enabled"]
        said = f"`{name}` is {'on' if on else 'off'}."
    print(printable(said))


def _listed(catalogue: "Catalogue", keyword: str | None) -> str:
    from deerflow_nb.skills.finding import search

    found = list(catalogue.skills.values())
    rows = [
        (
            skill.name,
            skill.origin,
            "off" if not skill.enabled else f"with media.{skill.needs}" if skill.needs else "on",
            skill.description[:70] + "…" * (len(skill.description) > 70),
        )
        for skill in (search(found, keyword, len(found)) if keyword else found)
    ]
    listed = table(rows, ["name", "from", "state", ""]) if rows else "No skill matches."
    return "\n\n".join([listed, *catalogue.problems])


def _shown(skill: "Skill") -> str:
    tools = "all" if skill.allowed_tools is None else ", ".join(sorted(skill.allowed_tools)) or "none"
    return (
        f"{skill.name} ({skill.origin}, {'on' if skill.enabled else 'off'}): {skill.description}\n"
        f"Path: {skill.path}\nTools: {tools}\nFiles: {', '.join(skill.file_names())}\n\n{skill.body()}"
    )


def _save(surface: Surface, name: str, here: bool) -> str:
    from deerflow_nb import background
    from deerflow_nb.door import upkeep
    from deerflow_nb.report.recipe import recipe_of
    from deerflow_nb.skills.adding import save_skill
    from deerflow_nb.skills.catalogue import CUSTOM

    client = surface.client
    runs = [surface.last_run] if surface.last_run else client.thread(surface.thread_id(), surface.variables)
    run = max(runs, key=lambda run: run.state.start.at, default=None)
    if run is None or run.status != "completed":
        raise UsageError("There is no completed last run to save. Ask a question first, and let it finish.")
    recipe = background.wait_for(recipe_of(upkeep.material(client, [run])))
    root, question = client.folder / CUSTOM if here else None, run.state.start.prompt
    skill = save_skill(name, question, recipe.code, root, recipe.steps, recipe.expects, recipe.verdict)
    saved = f"Saved {skill.path}. Start a question with /{skill.name} to use it."
    return "\n".join([saved, recipe.verdict, *(f"It expects {need}" for need in recipe.expects)])
