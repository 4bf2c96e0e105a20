"""A trial goes past one limit, in an empty folder. It raises the refusal, or returns what was said of the cut."""

import zipfile
from pathlib import Path

CAP = 1 << 30
TRIALS = {}


def trial(name, words, attempt):
    assert name not in TRIALS
    TRIALS[name] = words, attempt


def says(words):
    return lambda attempt: trial(attempt.__name__.replace("_", " "), words, attempt)


def sized(name, limit, words, attempt):
    """Just past the limit, and far past the cap."""
    for size in (limit + 1, limit + 8 * CAP):
        trial(f"{name} of {size:,} bytes", words, lambda size=size: attempt(sparse(name, size)))


def written(name, content):
    (path := Path(name).absolute()).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def sparse(name, size):
    with (path := written(name, "")).open("r+b") as file:
        file.truncate(size)
    return path


def archive(name, members, declared=None, padding=0):
    """`declared` gives members other sizes in the directory. Padding keeps the ratio modest."""
    with sparse(name, padding).open("r+b") as file:
        file.seek(padding)
        zipped = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED)
        for member, content in members.items():
            zipped.writestr(member, content)
        for member, size in (declared or {}).items():
            zipped.getinfo(member).file_size = size
        zipped.close()
    return Path(name).absolute()


def many(pattern, count, content="x"):
    return [written(pattern.format(number), content) for number in range(count)]
