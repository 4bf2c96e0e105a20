"""Verbs that choose a model and approve a folder's settings."""

import getpass
from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.config import saving, trust
from deerflow_nb.config.models import default_name, is_embedded
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.errors import UsageError
from deerflow_nb.views.text import printable, table


def models_arguments(parser: Parser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "use"], default="list")
    parser.add_argument(
        "name", nargs="?", help="with `use`: a listed model, a provider's model id, or `local`"
    )
    parser.add_argument("--base-url", help="with `use`: an OpenAI-compatible endpoint")


def models(surface: Surface, options: Any) -> None:
    """List the models, or choose one: models use NAME [--base-url URL]."""
    if options.action == "use":
        _use(surface, options.name, options.base_url)
    config = surface.client.config
    default = default_name(config)
    rows = [
        (m["name"] + " *" * (m["name"] == default), m["model"], m["description"] or "")
        for m in surface.client.list_models()["models"]
    ]
    if all(row[1] != "local" for row in rows):
        rows.append(("local", "local", "embedded; downloads a few GB on first use"))
    print(table(rows, ["name", "model", ""]))
    print("\n* is the default." if default else "\nNone is chosen. Choose one with: models use NAME")
    if options.action == "use" and default != options.name:
        print(
            f"Your choice is saved, but DEERFLOW_MODEL in the environment or this folder's .env says `{default}`."
        )


def _use(surface: Surface, name: str | None, base_url: str | None) -> None:
    if not name:
        raise UsageError("Say which model: models use NAME")
    config, values = surface.client.config, {"DEERFLOW_MODEL": name}
    listed = any(model.name == name for model in config.settings.models)
    if not listed and not is_embedded(ModelConfig(name, name)):
        if base_url or "OPENAI_API_KEY" not in config.environment:
            try:
                key = getpass.getpass("API key (not shown; leave empty if none is needed): ").strip()
            except (EOFError, NotImplementedError):
                raise UsageError("Nobody is here to type the key. Set OPENAI_API_KEY instead.") from None
            values["OPENAI_API_KEY"] = key
        if base_url:
            values["OPENAI_BASE_URL"] = base_url
    print(f"Saved in {saving.save_variables(values)}, readable only by you.\n")


def trust_arguments(parser: Parser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--ignore", action="store_true", help="go on without this folder's settings")
    choice.add_argument("--revoke", action="store_true", help="forget what was decided for this folder")


def trust_folder(surface: Surface, options: Any) -> None:
    """Approve the settings found in this folder."""
    trust.forget(surface.client.folder)
    request = surface.client.config.unapproved
    if request is None:
        print("This folder has no settings that need approval.")
    elif options.revoke:
        print(f"The settings in {request.folder} need approval again.")
    else:
        trust.decide(request, trust.IGNORED if options.ignore else trust.APPROVED)
        listed = "".join(f"\n  {line}" for line in request.lines)
        print(
            printable(
                f"{'Ignoring' if options.ignore else 'Approved'} in {request.folder}, until they change:{listed}"
            )
        )
