"""Traces each number in an answer to the output, profile, source or prompt that it came from."""

from collections.abc import Sequence

from deerflow_nb.events import Claim, Evidence
from deerflow_nb.state import RunState


def trace_numbers(
    answer: str, state: RunState, history: Sequence[RunState], sources: Sequence[tuple[str, str]] = ()
) -> tuple[Claim, ...]:
    """One claim for each number in the Markdown answer, in order.

    `history` is the earlier turns, oldest first. `sources` are (url, text) pairs.
    """
    if not any(map(str.isdecimal, answer)):
        return ()
    # These compile many patterns, which an answer without numbers should not wait for.
    from deerflow_nb.evidence.gathering import Gathered
    from deerflow_nb.evidence.matching import Matcher
    from deerflow_nb.evidence.mentions import find_mentions

    mentions = find_mentions(answer)
    if not mentions:
        return ()
    matcher = Matcher(Gathered(state, history, sources), mentions)
    claims = []
    for mention in mentions:
        text, found = answer[mention.start : mention.end], matcher.match(mention)
        if isinstance(found, Evidence):
            claims.append(Claim("number", text, mention.start, supported=True, evidence=found))
        else:
            claims.append(Claim("number", text, mention.start, supported=False, reason=found))
    return tuple(claims)
