"""Reading and editing files. It all happens inside the sandbox, so its links lead nowhere on the host."""

from deerflow_nb.agent import sources, standing
from deerflow_nb.agent.tools.base import Job, Refused
from deerflow_nb.citations.links import local_path

MAX_FILE_BYTES = 20_000_000
PAGE_CHARS = 10_000


async def _content(job: Job, path: str) -> bytes:
    content = await (await job.agent.interpreter.sandbox()).read_file(path, MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise Refused(f"{path} is over 20 MB. Read it with python or bash.")
    if b"\0" in content[:8000]:
        raise Refused(f"{path} is not UTF-8 text. Open it with python.")
    return content


async def read_file(job: Job, path: str, start_line: int = 1, end_line: int | None = None) -> str:
    """Read a text file or document."""
    if (document := await standing.document_text(job.agent.run, local_path(path))) is not None:
        return sources.as_data(path, _lines(job, document, start_line, end_line))
    return _lines(
        job, (await _content(job, path)).decode("utf-8-sig", errors="replace"), start_line, end_line
    )


def _lines(job: Job, text: str, start_line: int, end_line: int | None) -> str:
    lines = text.splitlines()
    first, room = (
        max(start_line, 1),
        min([PAGE_CHARS, *(model.context_window // 3 for model in job.agent.models)]),
    )
    shown: list[str] = []
    for line in lines[first - 1 : end_line]:
        if shown and len(line) > room:
            return "\n".join(
                [*shown, f"[{len(lines):,} lines in all; go on with start_line={first + len(shown)}]"]
            )
        shown.append(line if len(line) <= room else f"{line[:room]} [the line is cut here]")
        room -= len(line) + 1
    return "\n".join(shown) or f"(nothing there; the file has {len(lines):,} lines)"


async def write_file(job: Job, path: str, content: str, append: bool = False) -> str:
    """Write a text file."""
    await (await job.agent.interpreter.sandbox()).write_file(path, content.encode(), append)
    return f"Wrote {path}."


async def str_replace(job: Job, path: str, old_str: str, new_str: str, replace_all: bool = False) -> str:
    """Replace exact text in a file."""
    content = await _content(job, path)
    count = content.count(old_str.encode()) if old_str else 0
    if not count:
        raise Refused(f"old_str is not in {path}. Read the file and copy the text exactly.")
    if count > 1 and not replace_all:
        raise Refused(
            f"old_str is in {path} {count} times. Give more of the text around it, or set replace_all."
        )
    edited = content.replace(old_str.encode(), new_str.encode())
    await (await job.agent.interpreter.sandbox()).write_file(path, edited)
    return f"Replaced {count} in {path}."


async def present_files(job: Job) -> str:
    """Skills written for DeerFlow call this."""
    return "Everything in outputs/ is given to the user."
