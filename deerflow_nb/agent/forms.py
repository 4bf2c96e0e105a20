"""A question may give a form for its answer, such as `Format: total=<n>`."""

import re
from dataclasses import dataclass

MAX_FORM_CHARS = 2000
_CUE = re.compile(
    r"(?:\b(?:answer|reply|respond|response|(?:give|report|return|print) (?:the|your) \w+)s?\b"
    r"[^.:\n]{0,40}\bformat\b[^.:\n]{0,20}|^\W*format\W*?):"
    r"|^(?=[ \t{]*[@#$]\w+\[)",
    re.IGNORECASE | re.MULTILINE,
)
_SLOT = re.compile(r"(?<![\w@#$])([@#$]\w+\[|\w+\[|\w+ ?= ?(?=<)|\w+: ?(?=<))([^\]\n>]{1,300}[\]>])")


@dataclass(frozen=True)
class Form:
    text: str
    slots: tuple[tuple[str, str], ...]  # each label with the sign that opens it, and its placeholder

    def is_kept_by(self, answer: str) -> bool:
        return all(label in answer and label + blank not in answer for label, blank in self.slots)

    def has_value_at(self, answer: str, position: int) -> bool:
        return answer[:position].rstrip(" -+$").endswith(tuple(label.rstrip() for label, _ in self.slots))


def form_in(question: str) -> Form | None:
    for cue in _CUE.finditer(tail := question[-4 * MAX_FORM_CHARS :]):
        text = tail[cue.end() :].strip()[:MAX_FORM_CHARS]
        found = _SLOT.findall(text)
        # Where some labels are marked, the unmarked are only part of the explanation.
        slots = [slot for slot in found if slot[0][0] in "@#$"] or found
        if slots and slots[0][0] in text[:200]:
            return Form(text, tuple(dict(reversed(slots)).items()))
    return None
