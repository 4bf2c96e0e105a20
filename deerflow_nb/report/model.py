"""What a report holds, whichever format it is written in."""

from dataclasses import dataclass, field
from pathlib import Path

from deerflow_nb.events import Claim
from deerflow_nb.outputs import Displayed, Output


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Prose:
    markdown: str  # untrusted
    claims: tuple[Claim, ...] = ()
    run: str = ""


@dataclass(frozen=True)
class Quotation:
    text: str


@dataclass(frozen=True)
class Code:
    source: str
    outputs: tuple[Output, ...] = ()
    language: str = "python"
    anchor: str = ""


@dataclass(frozen=True)
class Exhibit:
    """A figure or table shown again beside the findings."""

    output: Displayed


Block = Heading | Prose | Quotation | Code | Exhibit


@dataclass(frozen=True)
class Export:
    """A written report."""

    path: Path
    verified: bool  # run in a clean sandbox, it gave every table, figure and printed result again
    differences: list[str] = field(default_factory=list)
    data: list[Path] = field(default_factory=list)  # the copies of inputs written beside it
    not_compared: list[str] = field(default_factory=list)  # files that `verified` says nothing about

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        if self.path.suffix.lower() == ".bib":
            return f"Wrote the checked references to {self.path}."
        verdict = "verified by running it again" if self.verified else "NOT verified"
        names = ", ".join(path.name for path in self.data[:8]) + ", ..." * (len(self.data) > 8)
        data = f"Data written beside it: {names}." if self.data else "No data was written."
        data += f" Not compared: {', '.join(self.not_compared)}." * bool(self.not_compared)
        return "\n".join(
            [f"Wrote {self.path}, {verdict}. {data}", *(f"- {item}" for item in self.differences)]
        )
