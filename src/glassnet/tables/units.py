"""Recognise units of measurement: in a row under the header, or after the number in a cell."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from glassnet.tables.cells import is_number, number

_UNIT = re.compile(
    r"[(\[].*[)\]]|\S{0,4}[°%‰µμΩ²³$€£]\S{0,5}|\w{1,4}(\^?\d)?([/·*]\w{1,4}(\^?-?\d)?)+"
    r"|[numcdhkMG]?(m[23]?|g|s|A|V|W|Wh|J|N|Nm|Pa|Hz|l|L|mol|bar|K|C|F|S|T|eV|Ohm|ohm)|d"
    r"|(?i:units?|sec|min|h|hr|days?|years?|yr|deg ?[cf]?|rad|rpm|pp[mb]|psi|atm|db|lbs?|in|ft"
    r"|t|pcs|mph|usd|eur|gbp|a\.u\.|minutes|hours|percent|celsius|fahrenheit|kelvin|degrees?"
    r"|hertz|decibels?|ohms|db[mv]|[va]rms|[va]dc"
    r"|(kilo|milli|micro)?(second|volt|amp|ampere|watt|gram|met(er|re)|pascal|newton|joule)s?)"
)
# These are too often names to count in a row of units, but after a number they are units.
_UNIT_AFTER_NUMBER = re.compile(
    r'[kMunpÅ"]|′′?|[pnum][FHM]|p[AWs]|[mk]?(Ah|VA)|[kKMGT]i?B|N m|[mc]?(St|Gy|Sv)|cP|[kMG]?bps'
    r"|(?i:((sq|cu|fl)\.? ?)?(kg|gm|mg|mcg|[kcm]m|ml|cc|ltr|oz|gal|in|ft|mi|yd)s?|sq m|[kmg]hz"
    r"|[km]pa|k?cal|meg|kwh?|b?hp|ksi|psi[ag]|kip|lbf|kgf|btu|cfm|[gl]pm|sccm|kph|mpg|inch|inches"
    r"|feet|mile|ton|tonne|pound|ounce|acre|ha|knot|micron|lux|lm|m?torr|mmhg|msec|minute|hour"
    r"|hrs|yrs|week|month|lit(er|re))"
)
_DIGITS = r"[-+−]?[\d.,]{0,30}\d(?:[eE][-+]?\d+)?"
_SUFFIX = r'(?:(?:sq|cu|fl)\.? )?(?:[^\W\d]|[°‰℃℉"″′])\S{0,11}(?: [A-Za-z])?'
_QUANTITY = re.compile(rf"({_DIGITS})\s?({_SUFFIX})")
_CODE = re.compile(r"\d+[A-Za-z]")  # a seat or a class, as likely as a quantity
_GRADE = re.compile(r"\d{3,}[A-JL-Z]")  # such as the steel 316L; K is kelvin
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d+))?")
_REAL = r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_PART = rf"({_REAL}) ?([^\d\s,;()]{{0,4}})"
_PAIR = re.compile(rf"\(?{_PART}[,;] ?{_PART}\)?")
_COMPLEX = re.compile(rf"\(?({_REAL})(?=[-+])({_REAL})[ij]\)?")
_POWERS = {"f": -15, "p": -12, "n": -9, "u": -6, "μ": -6, "m": -3, "k": 3, "K": 3, "M": 6, "G": 9}
_SPELLINGS = {"sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "inch": "in"}
_SPELLINGS |= {"inche": "in", "volt": "V", "amp": "A", "celsiu": "C", "kelvin": "K", "°": "deg"}
_JUDGED_CELLS = 200


def is_unit(text: str) -> bool:
    """Whether a cell in a row under the header is a unit, a quantity, or a dash for none."""
    return text == "-" or bool(_UNIT.fullmatch(text) or _UNIT.fullmatch(split_unit(text)[1]))


def plain_unit(text: str) -> str:
    """A unit without its brackets, and in one of its usual spellings. A dash is no unit."""
    unit = unicodedata.normalize("NFKC", text).strip("[]() -").replace("μ", "u").replace("^", "")
    word = re.sub(r"^(°|deg\.?(rees?)?) ?(?=.)|(?<=\w{3})s$", "", unit.casefold())
    return _SPELLINGS.get(word, word.upper() if word in ("c", "f", "v") else unit)


def split_unit(cell: object) -> tuple[object, str]:
    """Split `2.5 kg` into `2.5` and `kg`, and `00:05:00` into 300 and `s`. Others have no unit."""
    if (seconds := clock_seconds(cell)) is not None:
        return seconds, "s"
    match = _QUANTITY.fullmatch(cell.strip()) if isinstance(cell, str) else None
    if match is None or is_number(cell) or not is_number(match[1]):
        return cell, ""
    unit = unicodedata.normalize("NFKC", match[2])
    is_plural = len(unit) > 3 and unit.isalpha() and unit.islower() and not unit.endswith("us")
    return match[1], unit.removesuffix("s") if is_plural and unit != "inches" else unit


def clock_seconds(cell: object) -> float | None:
    """The seconds in `25:10:00`, in `6:30` as hours and minutes, or in `6:30.5` as minutes."""
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    text = str(cell).strip() if isinstance(cell, str | datetime.time) else ""
    if ":" not in text or (match := _CLOCK.fullmatch(text)) is None:
        return None
    first, second, third, fraction = match.groups("")
    whole = 60 * int(first) + int(second)
    return float(f"{whole if fraction and not third else 60 * whole + int(third or 0)}.{fraction}")


def _is_elapsed(seconds: Sequence[float]) -> bool:
    """Unlike a time of day, a stopwatch passes 24 hours, or runs from near 0 for part of a day."""
    runs_on = seconds[0] < 3_600 and list(seconds) == sorted(seconds) and seconds[-1] < 72_000
    return runs_on or max(seconds) > 86_400


def units_in(cells: Sequence[object]) -> list[str]:
    """The units of these distinct cells, commonest first. Empty unless they are quantities.

    `5 V` and `12 V` are quantities, but `2 door` and `4 door` are labels. A unit that is not known
    counts if it follows many different numbers.
    """
    sample = cells[:_JUDGED_CELLS]
    if cells and clock_seconds(cells[0]) is not None:
        seconds = [value for cell in cells if (value := clock_seconds(cell)) is not None]
        return ["s"] if isinstance(cells[0], datetime.timedelta) or _is_elapsed(seconds) else []
    grades = len(sample) <= 10 and all(_GRADE.fullmatch(str(cell).strip()) for cell in sample)
    if grades and any(str(cell).strip()[-2] not in "05" for cell in sample):
        return []
    quantities = [(cell, *parts) for cell in sample if (parts := split_unit(cell))[1]]
    quantities = [parts for parts in quantities if isinstance(parts[1], str)]  # no clocks
    counts = Counter(unit for _, _, unit in quantities)
    units = [unit for unit, _ in counts.most_common()]
    if not units:
        return []
    fractions = sum(not str(digits).isdigit() for _, digits, _ in quantities)
    if (len(quantities) > 10 or fractions > 3) and counts[units[0]] > 0.8 * len(sample):
        return units
    known = all(is_unit(unit) or _UNIT_AFTER_NUMBER.fullmatch(unit) for unit in units)
    if not known or len(quantities) + sum(map(is_number, sample)) < len(sample):
        return []
    codes = all(_CODE.fullmatch(str(cell).strip()) for cell, _, _ in quantities)
    zeros = sum(number(cell) == 0 for cell in sample)  # which need no unit
    return [] if codes and counts[units[0]] + zeros < len(sample) else units


def split_pair(cell: object) -> tuple[str, ...] | None:
    """Split `(-3.0dB,45°)`, `0.5,-0.2` or `0.5-0.2i` into number, unit, number and unit."""
    if not isinstance(cell, str):
        return None
    if "." in cell and (match := _COMPLEX.fullmatch(cell.strip())):
        return match[1], "real", match[2], "imag"
    match = _PAIR.fullmatch(cell.strip())
    if match is None or is_number(cell) or not ("." in cell or (match[2] and match[4])):
        return None
    return match.groups()


def with_si_prefix(text: str) -> float | None:
    """Read `4.7k`, `200m` or `1Meg`, as circuit simulators write values."""
    digits, prefix = split_unit(text)
    power = 6 if prefix.casefold() == "meg" else _POWERS.get(prefix)
    value = number(digits)
    return None if power is None or value is None or " " in text else float(f"{value:f}e{power}")
