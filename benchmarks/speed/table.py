"""The lines that measurements yield, and the table in docs/speed.md that they become."""

import re
from typing import NamedTuple

_TABLE = re.compile(r"^\| Work \|.*\n(?:\|.*\n)+", re.MULTILINE)
_ACCURACY = "| **Accuracy**"


class Line(NamedTuple):
    work: str
    ours: str
    against: str = ""
    ratio: str = ""
    target: str = ""
    met: bool = True


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def faster(work, ours, other, name, target):
    ratio = other / ours
    shown = f"{ratio:.{2 if ratio < 3 else 1 if ratio < 20 else 0}f}x faster"
    return Line(work, duration(ours), f"{name} {duration(other)}", shown, f"{target}x", ratio >= target)


def within(work, ours, floor, name, target=None):
    line = Line(work, duration(ours), f"{name} {duration(floor)}", f"{ours / floor:.3f}x its time")
    return line._replace(target=f"{target}x", met=ours / floor <= target) if target else line


def markdown(lines):
    rows = [(*line[:4], line.target + ", **missed**" * (not line.met)) for line in lines]
    head = "| Work | Ours | Against | Ratio | Target |\n|---|---|---|---|---|\n"
    return head + "".join(f"| {' | '.join(row)} |\n".replace("|  ", "| ") for row in rows)


def write(page, lines):
    """Accuracy comes last. It takes half an hour and outside data, so a run without it keeps its lines."""
    new = markdown(lines)

    def replaced(old):
        return new + "".join(old[0].partition(_ACCURACY)[1:]) * (_ACCURACY not in new)

    text, found = _TABLE.subn(replaced, page.read_text("utf-8"))
    assert found == 1, f"{page} should have one table of results"
    page.write_text(text, "utf-8")
