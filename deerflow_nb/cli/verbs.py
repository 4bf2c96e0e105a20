"""The verbs that `%deerflow` and `deerflow-nb` share. Each module declares its own."""

import difflib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from deerflow_nb.cli import (
    conversation,
    database,
    doctor,
    evaluation,
    mcp,
    memory,
    projects,
    reports,
    sandbox,
    schedule,
    serve,
    setup,
    skills,
    storage,
    trace,
)
from deerflow_nb.cli.parsing import HelpShown, Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import UsageError


@dataclass(frozen=True)
class Verb:
    action: Callable[[Surface, Any], None]  # its docstring is the help
    arguments: Callable[[Parser], None] = lambda parser: None


VERBS = {
    "doctor": Verb(doctor.doctor),
    "models": Verb(setup.models, setup.models_arguments),
    "trust": Verb(setup.trust_folder, setup.trust_arguments),
    "new": Verb(conversation.new),
    "threads": Verb(conversation.threads, conversation.threads_arguments),
    "resume": Verb(conversation.resume, conversation.resume_arguments),
    "goal": Verb(conversation.goal, conversation.goal_arguments),
    "compact": Verb(conversation.compact),
    "export": Verb(reports.export, reports.export_arguments),
    "code": Verb(reports.code),
    "clean": Verb(storage.clean, storage.clean_arguments),
    "skills": Verb(skills.skills, skills.skills_arguments),
    "memory": Verb(memory.memory, memory.memory_arguments),
    "mcp": Verb(mcp.mcp, mcp.mcp_arguments),
    "projects": Verb(projects.projects, projects.projects_arguments),
    "trace": Verb(trace.trace, trace.trace_arguments),
    "eval": Verb(evaluation.evaluate, evaluation.evaluate_arguments),
    "schedule": Verb(schedule.schedule, schedule.schedule_arguments),
    "serve": Verb(serve.serve, serve.serve_arguments),
    "sandbox": Verb(sandbox.sandbox, sandbox.sandbox_arguments),
    "database": Verb(database.database, database.database_arguments),
}


def listing() -> str:
    return "".join(f"  {name:<10}{verb.action.__doc__}\n" for name, verb in VERBS.items())


def dispatch(surface: Surface, program: str, words: list[str]) -> None:
    if not words or words[0] in ("help", "-h", "--help"):
        print(f"usage: {program} VERB [--help]\n")
        print(listing())
        return
    name, *rest = words
    if name not in VERBS:
        near = difflib.get_close_matches(name, VERBS, 1)
        fix = (
            f"Did you mean `{near[0]}`?"
            if near
            else f"The verbs are {', '.join(VERBS)}; a question goes in a %%deerflow cell."
        )
        raise UsageError(f"Unknown verb `{name}`. {fix}")
    parser = Parser(f"{program} {name}", VERBS[name].action.__doc__ or "")
    VERBS[name].arguments(parser)
    with suppress(HelpShown):
        VERBS[name].action(surface, parser.read(rest))
