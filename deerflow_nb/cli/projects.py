"""`projects`: standing instructions and a shelf of documents, for a folder or a group of notebooks."""

from pathlib import Path
from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.door.projects import MAX_DOCUMENTS, ProjectInfo
from deerflow_nb.errors import UsageError
from deerflow_nb.files.kinds import kind_of
from deerflow_nb.method.attachments import expand
from deerflow_nb.views.text import printable, table
from deerflow_nb.views.wording import counted

_NEEDS = {"new": "NAME", "use": "NAME", "rename": "NAME", "delete": "NAME", "add": "FILE", "remove": "FILE"}


def projects_arguments(parser: Parser) -> None:
    parser.intermixed = True
    parser.add_argument(
        "action", nargs="?", choices=["list", "show", "instruct", "leave", *_NEEDS], default="list"
    )
    parser.add_argument("words", nargs="*", help="a name, the instructions, or files")
    parser.add_argument("--project", metavar="NAME", help="another than this notebook's")


def projects(surface: Surface, options: Any) -> None:
    """Group notebooks, with standing instructions and a shelf of documents."""
    client, action, text, project = surface.client, options.action, " ".join(options.words), options.project
    if action in _NEEDS and not text:
        raise UsageError(f"Say which: projects {action} {_NEEDS[action]}")
    match action:
        case "list":
            return _list(client)
        case "new":
            if all(known["name"] != text or known["folder"] for known in client.list_projects()["projects"]):
                client.create_project(text)  # otherwise this is a Run All
            client.join_project(text)
        case "use":
            client.join_project(text)
        case "leave":
            client.leave_project()
        case "rename":
            project = client.update_project(project, name=text)["id"]
        case "instruct":
            client.update_project(project, instructions=text)
        case "add":
            client.add_documents(_documents(options.words), project)
        case "remove":
            client.remove_document(text, project)
        case "delete":
            client.delete_project(text)
            return print(printable(f"Deleted the instructions and shelf of `{text}`. Its threads are kept."))
    _show(client.get_project(project or (text if action == "show" else "") or None))


def _documents(patterns: list[str]) -> list[Path]:
    """Of a folder or glob, the documents. A file named outright is passed on, to be refused if it is none."""
    found = [
        path
        for pattern in patterns
        for path, _ in expand(pattern, Path.cwd())
        if kind_of(path.name) == "document" or Path(pattern).expanduser().is_file()
    ]
    if not 0 < len(found) <= MAX_DOCUMENTS:
        raise UsageError(f"That is {counted(len(found), 'document')}. Give 1 to {MAX_DOCUMENTS:,}.")
    return list(dict.fromkeys(found))


def _list(client: DeerFlowClient) -> None:
    listed = client.list_projects()
    rows = [
        (
            project["name"] + " *" * (project["id"] == listed["current"]),
            project["id"],
            len(project["documents"]),
            project["folder"] or counted(len(project["members"]), "member"),
        )
        for project in listed["projects"]
    ]
    print(table(rows, ["project", "id", "documents", "where"]))


def _show(project: ProjectInfo) -> None:
    lines = [
        f"Project {project['name']}",
        *(f"  {path}" for path in [project["folder"], *project["members"]] if path),
    ]
    print(printable("\n".join([*lines, f"Instructions: {project['instructions'] or 'none'}"])))
    documents = project["documents"]
    columns = {
        "on the shelf": [item["name"] for item in documents],
        "title": [item["title"] * (item["title"] != item["name"]) for item in documents],
        "note": [item["note"] for item in documents],
    }
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    print(table(list(zip(*filled.values(), strict=True)), list(filled)) if filled else "The shelf is empty.")
