"""Where the table sits in a grid of cells: its header, its names, and what lies above and below."""

import re
from collections import Counter
from dataclasses import dataclass

from deerflow_nb.errors import UsageError
from deerflow_nb.files.calls import Remarks
from deerflow_nb.files.groups import Merges, groups_at, joined_names
from deerflow_nb.files.groups import Row as Row
from deerflow_nb.files.readings import Overrides
from deerflow_nb.files.spellings import PANDAS_MISSING, PLACEHOLDERS, is_figure, is_number

HEAD_ROWS = 200
_MAX_TITLE_ROWS = 50
_GAPS = frozenset({"", *PANDAS_MISSING, *PLACEHOLDERS})
_TOTAL = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|totale|totaal|итого|合计|总计|合計|總計)[:：]?", re.IGNORECASE
)


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


@dataclass(frozen=True)
class Header:
    above: int  # rows above the table
    height: int = 0
    cells: Row | None = None

    @property
    def end(self) -> int:
        return self.above + self.height


def find_header(rows: list[Row], overrides: Overrides, remarks: Remarks, merges: Merges = list) -> Header:
    header = overrides.get("header", 0)
    if "skiprows" in overrides or header:
        return _as_told(rows, overrides.get("skiprows", 0), header, merges)
    start = _first_table_row(rows)
    if "header" in overrides:
        found = Header(start) if header is None else Header(start, 1, rows[start])
    elif _is_data(rows[start], rows[start + 1 : start + 20]):
        found = Header(start)
    else:
        found = _of_two_rows(rows, start, remarks, merges) or Header(start, 1, rows[start])
    if above := [filled(row) for row in rows[: found.above] if filled(row)]:
        text = (
            f"The rows above the table{remarks.example(*(' '.join(row) for row in above[:3]))} are skipped."
        )
        if any(len(row) > 1 for row in above):
            remarks.doubts.append(f"{text} To start elsewhere: skiprows=N.")
        else:
            remarks.notes.append(text)
    if not found.height and "header" not in overrides:
        remarks.doubts.append("The first row looks like data, so the columns are numbered. If not: header=0.")
    return found


def _as_told(rows: list[Row], skipped: int, header: int | list[int] | None, merges: Merges) -> Header:
    numbers = header if isinstance(header, list) else [header or 0]
    start = skipped + numbers[0]
    if len(numbers) == 1:
        start = next((number for number in range(start, len(rows)) if filled(rows[number])), start)
    if start + len(numbers) > len(rows):
        raise UsageError(f"No row {start + len(numbers)} was found. Lower skiprows= or header=.")
    if len(numbers) == 1:
        return Header(start) if header is None else Header(start, 1, rows[start])
    return _with_index_names(
        rows, start, len(numbers), joined_names(rows, range(start, start + len(numbers)), merges)
    )


def _of_two_rows(rows: list[Row], start: int, remarks: Remarks, merges: Merges) -> Header | None:
    """The row that passes for the header may be the lower of two, or the upper."""
    for top in (start - 1, start):
        if not 0 <= top < len(rows) - 2 or (top == start and not _may_be_names(rows[top + 1])):
            continue
        if not (groups := groups_at(rows, top, merges)):
            continue
        evidence, under, body = groups.evidence, rows[top + 1], rows[top + 2 : top + 22]
        if not _heads_figures(under, body):
            # Among words, only the pattern tells a second row of names from the first row of data.
            recurs = any(a == b and a.strip() for row in body for a, b in zip(under, row, strict=False))
            if top == start and (evidence != "sure" or recurs):
                continue
            is_plain = len(filled(under)) == len(set(filled(under))) and filled(under[:1])
            if recurs or groups.names_rows_twice or (top == start and is_plain):
                evidence = "possible"
        both = f"Rows {top + 1} and {top + 2}"
        if evidence == "possible":
            remarks.doubts.append(
                f"{both} may be one header, but the file does not show which columns the upper labels"
                f"{remarks.example(*filled(rows[top])[:3])} group, if any. Only row {start + 1} is used. "
                f"To join each label to the names from there to the next label: header={[top, top + 1]}."
            )
            return None
        text = f"{both} are joined as one header{remarks.example(*filled(groups.names)[-2:])}."
        if evidence == "sure":
            remarks.notes.append(text)
        else:
            remarks.doubts.append(
                f"{text} The file leaves open which columns each upper label groups, so check the names. "
                f"If they are right: header={[top, top + 1]}. For the lower row alone: skiprows={top + 1}. "
                f"If that row is data: skiprows={top}."
            )
        return _with_index_names(rows, top, 2, groups.names)
    return None


def _may_be_names(row: Row) -> bool:
    cells = filled(row)
    return all(_is_year(cell) or not is_figure(cell) for cell in cells) and not _GAPS.issuperset(cells[1:])


def _heads_figures(row: Row, body: list[Row]) -> bool:
    for number, cell in enumerate(row):
        below = [each for each in filled([r[number] for r in body if number < len(r)]) if each not in _GAPS]
        is_unlike = not (_is_year(cell.strip()) and any(map(_is_year, below)))
        if below and cell.strip() not in _GAPS and is_unlike and all(map(is_figure, below)):
            return True
    return False


def _with_index_names(rows: list[Row], above: int, height: int, names: list[str]) -> Header:
    """Under such a header, pandas writes the names of the index in a row of their own."""

    def fills_the_blanks(row: Row) -> bool:
        return (
            len(row) == len(names) and bool(filled(row)) and not any(map(all, zip(names, row, strict=True)))
        )

    extra, *body = rows[above + height :] or [[]]
    if fills_the_blanks(extra) and not any(map(fills_the_blanks, body)):  # several are headings of sections
        return Header(above, height + 1, ["".join(pair) for pair in zip(names, extra, strict=True)])
    return Header(above, height, names)


def _first_table_row(rows: list[Row]) -> int:
    used = [number for number, row in enumerate(rows) if filled(row)]
    counts = {number: len(filled(rows[number])) for number in used}
    body = sorted(counts[number] for number in used[len(used) // 2 :])
    usual = body[len(body) // 2]
    # A header names most of the columns. That of an index may be blank.
    start = next(
        number for number in used if counts[number] > usual * 0.6 or _is_indexed(rows[number], usual)
    )
    if start > _MAX_TITLE_ROWS:
        return used[0]
    # In a narrow table, details such as "Exported:,today" are as wide as the header.
    for number in used[used.index(start) + 1 : _MAX_TITLE_ROWS]:
        cells = filled(rows[number])
        if len(cells) < usual or number == used[-1] or any(map(is_figure, cells)):
            continue
        above = [filled(row) for row in rows[start:number] if filled(row)]
        is_wider = len(cells) > max(map(len, above))
        is_apart = number - 1 not in counts
        is_labelled = all(row[0].endswith((":", "：")) or row[0].startswith("#") for row in above)
        heads_figures = any(map(is_figure, filled(rows[number + 1])))
        is_heading = is_wider or any(map(is_figure, above[0])) or not set(cells) & _GAPS
        if is_labelled or (is_apart and heads_figures and is_heading):
            return number
    return start


def _is_indexed(row: Row, usual: int) -> bool:
    return usual == 2 and len(row) == 2 and not row[0].strip()


def _is_data(first: Row, body: list[Row]) -> bool:
    """Whether the row has a figure wherever the rows below have, and not just years or 0, 1, 2."""
    pairs = []
    for number, cell in enumerate(first):
        below = filled([row[number] for row in body if number < len(row)])
        if below and all(map(is_figure, below)):
            if not is_figure(cell.strip()) or is_number(cell.strip()) != is_number(below[0]):
                return False
            pairs.append((cell.strip(), below[0]))
    is_years = all(_is_year(cell) for cell, _ in pairs) and not all(_is_year(under) for _, under in pairs)
    is_count = len(pairs) > 1 and [cell for cell, _ in pairs] == [str(n) for n in range(len(pairs))]
    return bool(pairs) and not is_years and not is_count


def _is_year(text: str) -> bool:
    return re.fullmatch(r"(1[89]|2[01])\d\d", text) is not None


def column_names(header: Row | None, width: int) -> list[str]:
    """Without spaces at the ends; blank and repeated names are filled in as pandas does it."""
    if header is None:
        return [f"column_{number + 1}" for number in range(width)]
    given = [*(cell.strip() for cell in header), *[""] * (width - len(header))]
    names: dict[str, None] = {}
    taken, repeats = set(given), Counter[str]()
    for number, cell in enumerate(given):
        name = base = cell or f"Unnamed: {number}"
        while name in names or (name != cell and name in taken):
            repeats[base] += 1
            name = f"{base}.{repeats[base]}"
        names[name] = None
    return list(names)


def footer_length(tail: list[Row], head: list[Row], remarks: Remarks) -> int:
    """How many of the last rows are not data: blank ones, notes set apart, and a row of totals."""
    end = len(tail)
    is_wide = bool(head) and min(len(filled(row)) for row in head[: len(head) // 2 + 1]) > 1
    figures_first = any(is_figure(row[0].strip()) for row in head[:1])
    while end > 1 and (not filled(tail[end - 1]) or (is_wide and _is_note(tail[end - 1], figures_first))):
        end -= 1
    last, before = tail[end - 1 : end], tail[: end - 1]
    if (
        end > 2
        and _is_total(last[0])
        and not any(map(_is_total, before))
        and not _is_exceeded(last[0], before)
    ):
        end -= 1
    if left := [" ".join(filled(row)) for row in tail[end:] if filled(row)]:
        remarks.doubts.append(
            f"The last rows{remarks.example(*left[:3])} look like totals or notes, and are left out. "
            "To keep them: skipfooter=0."
        )
    return len(tail) - end


def _is_exceeded(last: Row, rows: list[Row]) -> bool:
    """Whether each of its figures is less than one above it, as for the oil company Total, and never for a sum."""
    try:
        figures = {at: float(cell) for at, cell in enumerate(last) if is_number(cell.strip())}
        columns = {
            at: [float(row[at]) for row in rows if row[at:] and is_number(row[at].strip())] for at in figures
        }
    except ValueError:
        return False
    return all(above and min(above) >= 0 and max(above) > figures[at] for at, above in columns.items())


def _is_note(row: Row, figures_first: bool) -> bool:
    text = row[0].strip()
    if filled(row) != [text] or is_figure(text):
        return False
    return figures_first or bool(re.search(r"[:：©]|^[*#]|^```", text)) or len(text.split()) > 5


def _is_total(row: Row) -> bool:
    cells = filled(row)
    return len(cells) > 1 and bool(_TOTAL.fullmatch(cells[0])) and all(map(is_number, cells[1:]))
