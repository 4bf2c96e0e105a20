"""Decides what each column is, from its survey and its neighbours, and says what stays open."""

from dataclasses import dataclass
from typing import Any, Literal

from deerflow_nb.data.wording import label
from deerflow_nb.files.calls import Code, Remarks, code
from deerflow_nb.files.spellings import ISO, MAYBE_WORDS, MINUS, PANDAS_MISSING, PLAIN, Style
from deerflow_nb.files.survey import Survey

Overrides = dict[str, Any]


@dataclass
class Reading:
    name: str
    survey: Survey
    kind: Literal["empty", "number", "date", "boolean", "text"] = "text"
    style: Style = PLAIN
    date_format: str = ""
    kept: frozenset[str] = frozenset()  # cells that pandas would take for missing, and that stay text

    @property
    def missing(self) -> set[str]:
        gaps = self.survey.gaps
        return (gaps & PANDAS_MISSING) - self.kept if self.kind in ("text", "empty") else gaps

    @property
    def is_whole(self) -> bool:
        return self.kind == "number" and self.style.decimal not in self.survey.fractional

    @property
    def dtype(self) -> str | None:
        """For the kinds whose dtype depends on whether a cell is missing."""
        if self.kind == "number":
            return "int64" if self.is_whole and not self.missing else "float64"
        return ("object" if self.missing else "bool") if self.kind == "boolean" else None

    @property
    def swaps(self) -> list[tuple[str, str]]:
        """The replacements that leave plain numbers."""
        swaps = [(mark, "") for mark in self.style.thousands]
        return swaps + [(",", ".")] * (self.style.decimal == ",") + [(MINUS, "-")] * self.survey.has_odd_signs

    def conversion(self, column: Code) -> Code:
        """An expression that makes numbers or dates of the column's text."""
        if self.survey.is_padded:
            column = code("{}.str.strip()", column)
        if self.kind == "date":
            utc = ", utc=True" * (len(self.survey.zones) > 1)
            return code("pd.to_datetime({}, format={}" + utc + ")", column, self.date_format)
        for old, new in self.swaps:
            column = code("{}.str.replace({}, {})", column, old, new)
        return code("{}.astype({})", column, self.dtype)


def decide(
    surveys: dict[str, Survey], overrides: Overrides, remarks: Remarks, usual_decimal: str | None = "."
) -> list[Reading]:
    """`usual_decimal` is the mark to assume where the file itself gives no sign of one."""
    judge = _Judge(list(surveys.values()), overrides, remarks, usual_decimal)
    readings = [judge.reading(name, survey) for name, survey in surveys.items()]
    judge.remark()
    return readings


def as_text(name: str, overrides: Overrides) -> bool:
    """Whether the caller's `dtype` asks for the column's text as it stands."""
    dtype = overrides.get("dtype")
    return (dtype.get(name) if isinstance(dtype, dict) else dtype) in (str, "str", "string", object, "object")


def assignment(conversions: list[Reading]) -> list[Code]:
    functions = {
        each.name: code("lambda d: {}", each.conversion(code("d[{}]", each.name))) for each in conversions
    }
    if "self" in functions:  # the one name that `assign` cannot take
        function = functions.pop("self")
        rest = [each for each in conversions if each.name != "self"]
        return [code(".pipe(lambda t: t.__setitem__('self', ({})(t)) or t)", function), *assignment(rest)]
    return [code(".assign(**{})", functions)] if functions else []


class _Judge:
    def __init__(
        self, surveys: list[Survey], overrides: Overrides, remarks: Remarks, usual_decimal: str | None
    ) -> None:
        self._overrides, self._remarks = overrides, remarks
        self._said: dict[tuple[bool, str], list[str]] = {}
        typed = [each for each in surveys if each.first is not None and each.is_typed]
        self._known_gaps = {gap for each in typed for gap in each.gaps}
        marks = [{style.decimal for style in each.styles} for each in typed if each.grouped]
        self._decimal = _agreed(marks, usual_decimal)
        self._has_points = {"."} in marks and usual_decimal == "." and overrides.get("decimal") != ","
        self._is_assumed = not any(len(each) == 1 for each in marks)
        if thousands := overrides.get("thousands"):
            self._decimal, self._is_assumed = {",": ".", ".": ","}.get(thousands, self._decimal), False
        if decimal := overrides.get("decimal"):
            self._decimal, self._is_assumed = decimal, False
        orders = [{_is_day_first(form) for form in each.formats} - {None} for each in typed]
        self._day_first = overrides.get("dayfirst", _agreed(orders, None))

    def reading(self, name: str, survey: Survey) -> Reading:
        reading = Reading(name, survey)
        if as_text(name, self._overrides):
            pass
        elif survey.first is None:
            reading.kind = "empty" if survey.gaps <= PANDAS_MISSING else "text"
        elif survey.styles:
            self._as_number(reading)
        elif survey.formats:
            self._as_date(reading)
        elif survey.is_boolean:
            reading.kind = "boolean"
        elif survey.stray is not None:
            self._doubt(
                f"numbers mixed with other text{self._remarks.example(survey.stray)}, so kept as text. "
                "If that text means missing: na_values=[...]",
                name,
            )
        if reading.kind == "text":
            self._keep_words(reading)
        elif odd := sorted(gap for gap in reading.missing - PANDAS_MISSING if gap.strip()):
            self._note(f"placeholders{self._remarks.example(*odd[:4])} are read as missing", name)
        return reading

    def _as_number(self, reading: Reading) -> None:
        survey, styles = reading.survey, reading.survey.styles
        if survey.grouped and len({style.decimal for style in styles}) > 1:
            styles = [style for style in styles if style.decimal == self._decimal]
            if self._is_assumed and styles and styles[0].thousands:
                styles = []
        elif survey.grouped and styles[0].decimal == "," and self._has_points:
            self._doubt(
                f"other columns have decimal points, so these{self._remarks.example(survey.grouped)} may be "
                "lists, and are kept as text. If they are numbers: decimal=','",
                reading.name,
            )
            return
        if not styles:
            self._doubt(
                f"the mark in these numbers{self._remarks.example(survey.grouped)} may be for decimals or "
                "for thousands, so they are kept as text. Choose with decimal=',' or decimal='.'",
                reading.name,
            )
        elif survey.has_zeros or (survey.is_long and styles[0].decimal not in survey.fractional):
            self._note("kept as text, since numbers would lose a leading 0 or + or last digits", reading.name)
        else:
            reading.kind, reading.style = "number", styles[0]

    def _as_date(self, reading: Reading) -> None:
        survey, formats = reading.survey, reading.survey.formats
        if len(formats) > 1 and survey.order_matters:
            formats = [form for form in formats if _is_day_first(form) == self._day_first]
        if not formats:
            self._doubt(
                f"these dates{self._remarks.example(survey.first or '')} may have the day or the month "
                "first, so they are kept as text. Choose with dayfirst=True or dayfirst=False",
                reading.name,
            )
            return
        reading.kind, reading.date_format = "date", formats[0]
        if "%y" in formats[0] and "date_format" not in self._overrides:
            self._doubt("two-digit years are read as 1969 to 2068. To keep the text: dtype=str", reading.name)
        if formats[0] == ISO and len(survey.zones) > 1:
            self._note("times with several offsets are converted to UTC", reading.name)

    def _keep_words(self, reading: Reading) -> None:
        survey = reading.survey
        words = survey.gaps & MAYBE_WORDS
        if self._overrides.get("keep_default_na") is False:
            reading.kept = frozenset(survey.gaps & PANDAS_MISSING - {""})
        elif words and not self._overrides.get("keep_default_na") and not survey.is_typed:
            # Where numbers are missing as NA, so is text, unless NA would pass for one of its codes.
            first = survey.first or ""
            is_code = first.isalpha() and first.isupper() and 2 <= len(first) <= 5
            reading.kept = frozenset(w for w in words if w not in self._known_gaps or (w == "NA" and is_code))
            if reading.kept:
                self._doubt(
                    f"some cells{self._remarks.example(*sorted(reading.kept))} may be real values or missing "
                    "ones, so they are kept as text. If they are missing: keep_default_na=True",
                    reading.name,
                )

    def _note(self, text: str, name: str) -> None:
        self._said.setdefault((False, text), []).append(name)

    def _doubt(self, text: str, name: str) -> None:
        self._said.setdefault((True, text), []).append(name)

    def remark(self) -> None:
        for (is_doubt, text), names in self._said.items():
            listed = ", ".join(map(label, names[:6])) + f" and {len(names) - 6} more" * (len(names) > 6)
            (self._remarks.doubts if is_doubt else self._remarks.notes).append(f"{listed}: {text}.")


def _agreed(options: list[set[Any]], otherwise: Any) -> Any:
    """What the columns that leave no choice agree on, or None if they differ."""
    forced = {option for each in options if len(each) == 1 for option in each}
    return otherwise if not forced else forced.pop() if len(forced) == 1 else None


def _is_day_first(form: str) -> bool | None:
    return {"%d%m": True, "%m%d": False}.get(form[:2] + form[3:5])
