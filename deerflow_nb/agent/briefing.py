"""The first message of a turn: the question, and what the model should know before it writes any code."""

import asyncio
import datetime
from collections.abc import Sequence
from itertools import islice

from deerflow_nb import events as ev
from deerflow_nb.agent import preloading, reading, sources, standing
from deerflow_nb.agent.context import RunContext, prompt
from deerflow_nb.agent.reading import ALL_PROFILES_CHARS, PROFILE_CHARS
from deerflow_nb.agent.sizes import clip
from deerflow_nb.agent.tools import skills
from deerflow_nb.conversation import conversation
from deerflow_nb.method.attachments import IMAGE_SUFFIXES
from deerflow_nb.method.inputs import mentioned
from deerflow_nb.skills.finding import picked_skill

MAX_LISTED = 40
MAX_IMAGES, MAX_IMAGE_BYTES = 8, 10_000_000


async def for_lead(run: RunContext) -> ev.Told:
    start, dialect = run.state.start, run.lead.models[0].dialect
    said = "\n".join(e.text for e in conversation(run.state, run.history, ev.LEAD) if isinstance(e, ev.Told))
    await reading.describe_attachments(run)
    parts = await _about_data(run, run.inputs.named, start.prompt, said)
    if loaded := not dialect.native_tools and preloading.lone_table(run):  # it would mistype the call
        parts = [part.replace(loaded[0], f"loaded as `{preloading.NAME}`.\n") for part in parts]
    parts += await standing.briefing(run.lead, said)
    parts += sources.citing_rules(run.lead)
    if name := picked_skill(start.prompt):
        chosen = run.team.skills.usable(name, run.settings.media.kinds)
        parts.append(await skills.load(run.lead, chosen, by_user=True))
    bound_before = {name for state in run.history for name in state.inputs}
    if gone := sorted(bound_before - run.inputs.values.keys()):
        parts.append(f"No longer in the notebook: {', '.join(gone[:MAX_LISTED])}")
    if start.options.cells:
        parts.append(
            "The user's latest cells:\n" + clip("\n# ---\n".join(start.options.cells), ALL_PROFILES_CHARS)
        )
    if start.options.network:
        parts.append("The network is open to your code for this request.")
    if dialect.native_tools and (today := f"Today is {datetime.date.today()}.") not in said:
        parts.append(today)
    parts.append(start.prompt)
    if start.options.outputs:
        parts.append(f"Leave the results in these Python variables: {', '.join(start.options.outputs)}")
    if start.goal and start.goal not in start.prompt:
        parts.append(f"The standing goal: {start.goal}")
    if start.options.plan:
        parts.append(prompt("plan"))
    elif loaded:
        parts.append(prompt("compute_first"))
    elif tables := [name for name in run.inputs.named if "DataFrame" in run.inputs.summary(name)]:
        # Without this, a small model guesses from the profile, looks for a file, or makes the data up.
        parts.append(prompt("loaded", name=tables[0]) if dialect.native_tools else prompt("compute_first"))
    return ev.Told("\n\n".join(parts), images=_images(run) if dialect.vision else ())


async def for_subagent(run: RunContext, request: str) -> str:
    rules = [prompt("citing")] * bool(sources.stored(run))
    rules += await standing.briefing(run.lead, "")
    named = dict.fromkeys([*run.inputs.named, *mentioned(request, run.inputs.values)])
    return "\n\n".join([*await _about_data(run, tuple(named), request, ""), *rules, request])


async def _about_data(run: RunContext, named: Sequence[str], question: str, said: str) -> list[str]:
    """`said` is what the model has been told already, and need not be billed for twice."""
    parts = []
    room = max(200, min(PROFILE_CHARS, ALL_PROFILES_CHARS // max(1, len(named))))
    for name in named:
        known = run.state.inputs.get(name)
        if not (about := known.profile if known else ""):
            full = run.settings.profile == "full"
            profiling = asyncio.to_thread(
                run.inputs.profile, name, values=full, question=question, max_chars=room
            )
            about, _ = await asyncio.gather(profiling, asyncio.to_thread(run.inputs.digest, name))
            await run.read_input(name, about)
        before = next((state.inputs[name] for state in reversed(run.history) if name in state.inputs), None)
        unchanged = before and before.digest == run.state.inputs[name].digest and before.profile == about
        parts.append(
            f"`{name}` is loaded afresh, as described before." if unchanged and about in said else about
        )
    others = [f"{name} ({run.inputs.summary(name)})" for name in run.inputs.values if name not in named]
    if others:
        parts.append(f"Also loaded: {_listed(others, ', ')}")
    files = [f"uploads/{file.name}: {file.profile}" for file in run.state.user_files.values()]
    files = [
        f"{line.partition(': ')[0]}: as described before" if len(line) > 200 and line in said else line
        for line in files
    ]
    if files:
        parts.append("Attached files:\n" + _listed(files, "\n"))
    return parts


def _listed(items: list[str], separator: str) -> str:
    more = [f"and {len(items) - MAX_LISTED:,} more"] * (len(items) > MAX_LISTED)
    return separator.join([*items[:MAX_LISTED], *more])


def _images(run: RunContext) -> tuple[str, ...]:
    files = (file for file in run.state.user_files.values() if file.name.lower().endswith(IMAGE_SUFFIXES))
    paths = (run.store.uploads.path(file.digest) for file in files)
    small = (path for path in paths if path.stat().st_size <= MAX_IMAGE_BYTES)
    return tuple(run.store.blobs.put(path.read_bytes()) for path in islice(small, MAX_IMAGES))
