"""Read one cell as a number, a missing value or a date. Files and frames share these rules."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Real

import numpy as np

_SPELLINGS = (
    "? NA N/A n/a N.A. n.a. NaN nan NULL null <NA> NaT "
    "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! "
    "#NV #WERT! #ZAHL! #BEZUG! #VALEUR! #NOMBRE! #N/D #¡DIV/0! #¡VALOR! #N/B"
)
MISSING_SPELLINGS = frozenset(["", *_SPELLINGS.split()])
# Among words these may be labels ("None", "-", the element "Na"); among numbers they are missing.
_MISSING_AMONG_NUMBERS = frozenset(
    [gap.casefold() for gap in MISSING_SPELLINGS]
    + ["none", "-", "--", "---", "–", "—", ".", "-nan", "\\n"]
)
# A spreadsheet's errors in any language, and NaN as Microsoft's C library prints it.
_ERROR = re.compile(r"#[¡¿]?[A-ZÀ-ÞА-Я]{2,12}(/0)?[!?]|Err:5\d\d|-?1\.#(IND|QNAN)0*|-?nan\(ind\)")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    mark = re.escape(decimal)
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+,\d{{3}}"
    return re.compile(
        rf"(?:(?P<sign>[-+]) ?)?(?:[$€£¥₹] ?(?P<late_sign>-?))?"
        rf"(?P<whole>\d+|{grouped}|(?={mark}\d))(?:{mark}(?P<fraction>\d*))?"
        rf"(?:(?:[eE]|[dD](?=[-+]))(?P<exponent>[-+]?\d{{1,4}}))? ?(?P<suffix>[%$€£¥₹]?)",
        re.ASCII,
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PLAIN_MARKS = str.maketrans("−–－．０１２３４５６７８９\xa0\u202f\u2009", "---.0123456789   ")
_NO_THOUSANDS = str.maketrans("", "", ",. '’")
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
PLUS_MINUS = re.compile(r"(?<=[\d%]) ?(?:±|\+/-|\+-) ?[\d.,]+(?:[eE][-+]?\d+)? ?%?$")
_BEYOND_LIMIT = re.compile(r"\s*(?:[<>]=?|[≤≥])\s*(.+)")
_UNDETECTED = re.compile(
    r"\s*(n\. ?d\.?|nd|n/d|not detected|b\.?d\.?l\.?|(<|b|below) ?(l?lo[dq]|m?dl))\s*",
    re.IGNORECASE,
)
_INDEX_PAIR = re.compile(r"\s*\(\d+,\d+\)\s*")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    rf"\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d|\d{{4}})|(?:19|20)\d\d-[01]\d"
    rf"|\d\d?\.?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH}[- ](?:\d\d?, )?\d{{2,4}}"
    rf"|\d\d?-{_MONTH}|\d\d?\.? [^\W\d]{{3,10}}\.? (?:19|20)\d\d"
)
_TIME = r"\d{1,4}:\d\d(?::\d\d(?:[.,:]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?\d\d)?"
_DATE = re.compile(rf"(?:[a-z]{{3,9}}, )?(?:{_DAY})(?:,?[ t]{_TIME})?|{_TIME}", re.IGNORECASE)
# A spreadsheet runs a cell that starts with one of these marks. An apostrophe before it stops that.
FORMULA_START = r"\s*[-+=@]"
_ESCAPED = re.compile(rf"\s*'(?={FORMULA_START})")


def unescaped(text: str) -> str:
    """The text without the apostrophe that kept a spreadsheet from running it."""
    return text[mark.end() :] if "'" in text and (mark := _ESCAPED.match(text)) else text


def normalized(text: str) -> str:
    """The text in Unicode's NFKC form, with single spaces and none at its ends."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def folded(text: str) -> str:
    """The normalised text with its case folded, for comparing names and labels."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def number(cell: object, decimal: str = ".") -> float | None:
    """Read `1,234.5`, `-3e4`, `12%`, `$5`, `(5.00)` or `5 ± 1`. Thousands must group by three."""
    if not isinstance(cell, str):
        is_number = isinstance(cell, Real | Decimal) and not isinstance(cell, bool)
        return float(cell) if is_number else None  # type: ignore[arg-type]
    text = cell.strip() if cell.isascii() else cell.translate(_PLAIN_MARKS).strip()
    if "±" in text or "+" in text:
        text = PLUS_MINUS.sub("", text)
    if text.startswith("(") and text.endswith(")") and decimal in text:
        text = f"-{text[1:-1]}"
    elif text.endswith("-") and decimal in text:
        text = f"-{text[:-1]}"
    match = _NUMBER[decimal].fullmatch(text)
    if match is None:
        return float(text.replace("∞", "inf")) if _INFINITY.fullmatch(text) else None
    sign, late_sign, whole, fraction, exponent, suffix = match.groups("")
    power = int(exponent or 0) - (2 if suffix == "%" else 0)
    return float(f"{sign or late_sign}{whole.translate(_NO_THOUSANDS)}.{fraction}e{power}")


def any_number(cell: object) -> float | None:
    """The number with a decimal point or, failing that, with a decimal comma."""
    as_point = number(cell)
    return number(cell, ",") if as_point is None else as_point


def is_number(cell: object) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return any_number(cell) is not None


def stated_limit(cell: object) -> str | None:
    """The `0.8` of `<0.8` or `>0.8`."""
    match = _BEYOND_LIMIT.fullmatch(cell) if isinstance(cell, str) else None
    return match[1] if match and is_number(match[1]) else None


def is_undetected(cell: object) -> bool:
    """Whether the cell is a result under a limit that it does not state, such as `n.d.`."""
    return isinstance(cell, str) and _UNDETECTED.fullmatch(cell) is not None


def is_censored(cell: object) -> bool:
    """Whether the cell is a result beyond a limit, such as `<0.8`, `>100` or `n.d.`."""
    return is_undetected(cell) or stated_limit(cell) is not None


def are_index_pairs(cells: Sequence[object]) -> bool:
    """Whether every cell is like `(1,2)`. Among numbers that is an accountant's -1,2."""
    return all(isinstance(cell, str) and _INDEX_PAIR.fullmatch(cell) for cell in cells)


def is_missing_number(cell: object) -> bool:
    """Whether the cell means "missing" in a column of numbers."""
    if not isinstance(cell, str):
        return False
    text = cell.strip()
    return text.casefold() in _MISSING_AMONG_NUMBERS or _ERROR.fullmatch(text) is not None


def missing_spellings(labels: Iterable[object]) -> frozenset[str]:
    """The spellings that mean "missing" in a column of these labels: NA may be Namibia."""
    words = [text for label in labels if (text := str(label).strip()) not in MISSING_SPELLINGS]
    codes = sum(len(word) == 2 and word.isalpha() and word.isupper() for word in words)
    return MISSING_SPELLINGS - {"NA"} if 2 * codes > len(words) else MISSING_SPELLINGS


def is_date(cell: object) -> bool:
    """Whether the cell is a date or a time of day, as an object or in a usual spelling."""
    if isinstance(cell, str):
        return _DATE.fullmatch(cell.strip()) is not None
    moments = datetime.date | datetime.time | datetime.timedelta | np.datetime64 | np.timedelta64
    return isinstance(cell, moments)


def mostly_numbers(numbers: Sequence[float | None], counts: Sequence[int]) -> bool:
    """Whether distinct cells (None for a word), each seen `counts` times, are a numeric column."""
    values = [value for value in numbers if value is not None]
    words, rows = len(numbers) - len(values), sum(counts)
    word_rows = sum(count for value, count in zip(numbers, counts, strict=True) if value is None)
    if all(value.is_integer() for value in values):
        if words > max(10, len(values) / 10) and word_rows > rows / 20:
            return False  # serial numbers, some of which have letters
    elif len(values) > max(3, words / 4):
        return True  # measurements, however many are spoilt
    return not words or 2 * word_rows < rows or len(values) > 3 * words
