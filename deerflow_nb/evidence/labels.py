"""Judges whether the answer calls a number what the output calls it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from deerflow_nb.evidence.layout import Cell, Layout
from deerflow_nb.evidence.mentions import Mention
from deerflow_nb.evidence.numerals import Reading
from deerflow_nb.evidence.words import STATISTICS, Words

COMPARABLE = 10  # numbers further apart than this factor measure different things
NEIGHBOURHOOD = 20  # in last digits, either side
LONG_TABLE = 30  # rows


def fit(mention: Mention, cell: Cell) -> int:
    """How well the labels agree; words of the same clause count double."""
    labels = cell.row | cell.column
    return len(labels & mention.clause) + len(labels & mention.topic)


def named_instead(mention: Mention, cell: Cell, layout: Layout, reach: int) -> Cell | None:
    """Another number nearby whose label the answer uses, while it does not use this one's."""
    own = cell.row | cell.column
    for rival in layout.rivals(cell, reach, mention.sentence):
        theirs = rival.row | rival.column
        if (theirs - own).isdisjoint(mention.sentence) or not _could_be_confused(mention, cell, rival):
            continue
        # A name from a table holds for the rest of a sentence; a loose caption, only for its clause.
        carries = rival.row != cell.row or layout.table_at(layout.line_at(cell.start)) is not None
        if _prefers(mention, own - theirs, theirs - own, rival.value, carries):
            return rival
    return None


def _could_be_confused(mention: Mention, cell: Cell, rival: Cell) -> bool:
    if mention.states(rival.value) or cell.is_percent != rival.is_percent:
        return False
    small, big = sorted([cell.value, rival.value])
    return big < 1 or (big <= small * COMPARABLE and (small >= 1 or cell.column == rival.column))


def _prefers(mention: Mention, own: Words, theirs: Words, their_value: float, carries: bool) -> bool:
    if not own or own == {"total"} or own & mention.clause:
        return False
    if mention.is_baseline and any(word[-1].isdigit() for word in theirs):
        return False
    # A name is accounted for when the number that goes with it is stated too.
    if _names(mention.clause, theirs):
        return not any(mate.states(their_value) for mate in mention.clause_mates)
    if not carries or own & mention.lead_in or theirs <= STATISTICS or not _names(mention.lead_in, theirs):
        return False
    return not any(mate.states(their_value) for mate in mention.sentence_mates)


def _names(said: Words, label: Words) -> bool:
    """Most of the label, or one telling word of a short label or a Chinese one."""
    shared = said & label
    telling = any(len(label) == 2 or not word.isascii() for word in shared - STATISTICS)
    return telling or len(shared) * 2 > len(label)


def chance_of_match(values: Sequence[float], reading: Reading) -> float:
    """About how likely it is that an invented number of this size and precision would match one of these."""
    spread = reading.unit * NEIGHBOURHOOD
    near = bisect_right(values, reading.value + spread) - bisect_left(values, reading.value - spread)
    same = bisect_right(values, reading.value + reading.margin) - bisect_left(
        values, reading.value - reading.margin
    )
    return (near - same) / (2 * NEIGHBOURHOOD)


def is_singled_out(mention: Mention, cell: Cell, layout: Layout) -> bool:
    """Whether the answer points at this number among many like it."""
    number = layout.line_at(cell.start)
    table = layout.table_at(number)
    if table is None or table.last - table.body < LONG_TABLE:
        return not mention.topic.isdisjoint(cell.row | cell.column | layout.titles(cell))
    if number in (table.body, table.last) and cell.column & mention.sentence:  # the ends of a sorted table
        return True
    if any(layout.few_places_of(word) for word in cell.row & mention.sentence):
        return True
    samples = range(table.body, table.last + 1, (table.last - table.body) // 4)
    telling = cell.row - frozenset.intersection(*map(layout.row_words, samples))
    return bool(telling) and len(telling & mention.sentence) * 2 > len(telling)
