"""Read the rows that open sections, such as `Step: R=100`, and make columns of what they say."""

import re
from collections.abc import Iterable, Sequence

from glassnet.tables.cells import is_number
from glassnet.tables.rows import COMMENT_MARK, DATE, WORD, Row, count_values
from glassnet.tables.units import split_unit, with_si_prefix

_ASSIGNED_NAME = re.compile(
    r"((?:(?<!\S)\d+)?[^\W\d][\w.]*(?: ?[(\[][^=()\[\]]*[)\]])?) ?="  # it may have a unit
    r'(?=[^"]*(?:"[^"]*"[^"]*)*$)'  # and is not inside quotes
)
_LABELLED_VALUE = re.compile(r"([^\W\d][^:=]{0,40}?) ?(: ?| (?=[-+.\d]))(\S+(?: [^\s\d]+)?)")
_IN_NAME = re.compile(r"(\w+)=([^\s,;)\]]+)")  # as in `Gain (w=2.5)`
_TEMPERATURE = re.compile(r"T|(?i:.*temp.*)")  # whose K is kelvin, not kilo


def settings(row: Row) -> dict[str, str]:
    """The names and values in a row such as `Step: R=1k C=10n (2 of 6)`, `T: 300 K` or `Run 2`."""
    if row.kinds.lstrip()[:1] != WORD:
        return {}
    text = " ".join(row.filled)[:400]
    text = text[mark.end() :].strip() if (mark := COMMENT_MARK.match(text)) else text
    text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    if "=" in text:
        return _assignments(text)
    if (match := _LABELLED_VALUE.fullmatch(text)) is None:
        return {}
    one_number = is_number(split_unit(match[3])[0]) and count_values(row.kinds) < 2
    one_number &= DATE not in row.kinds
    return {match[1]: match[3]} if ":" in match[2] or one_number else {}


def is_setting(row: Row, spaced: bool = True) -> bool:
    """Whether a row is surely like `R=1k` or `Gain: 2`, and no header such as `nm,T=300`."""
    text = " ".join(row.filled)
    is_plain = "=" in "".join(row.filled[:1]) or "=" in row.filled or ":" in text.partition("=")[0]
    return bool(re.search(r"=|: [-+]?\d", text) and (spaced or is_plain) and settings(row))


def _assignments(text: str) -> dict[str, str]:
    """Up to two words before the first name are part of it."""
    lead, *parts = _ASSIGNED_NAME.split(re.sub(r"^[^=]*:| \([^=]*\)$", "", text).strip())
    if not parts or not re.fullmatch(r"([^\W\d]+ ){0,2}", lead):
        return {}
    names, values = [lead + parts[0], *parts[2::2]], [part.strip(" ,;") for part in parts[1::2]]
    brief = all(re.fullmatch(r'"[^"]*"|\S+( [^\s\d]\S*)?', value) for value in values)
    by_name = {name: value.strip('"') for name, value in zip(names, values, strict=True)}
    return by_name if brief and len(by_name) == len(names) else {}


def names_and_settings(header: Row) -> tuple[str, dict[str, str]]:
    """The text of a header without the values in it, and those. `T=300, T=310` stays whole."""
    text = " ".join(header.filled)
    pairs = set(_IN_NAME.findall(text))
    return (
        (text, {}) if len(dict(pairs)) < len(pairs) else (_IN_NAME.sub(r"\1=", text), dict(pairs))
    )


def stepped_columns(
    above: Sequence[Row], header: Sequence[Row], markers: Iterable[Row]
) -> dict[str, dict[int, object]]:
    """The settings that are given above the data and change among them, by name and by line.

    Sections that have titles but no settings give the column `section`.
    """
    headers = {names_and_settings(row)[0] for row in header}
    given: dict[str, dict[int, str]] = {}
    titles: dict[int, Row] = {}
    last_above, repeats = above[-1].line if above else 0, False
    for row in (*above, *markers):
        names, in_names = names_and_settings(row)
        repeats |= names in headers and row.line > last_above
        for name, value in (in_names if names in headers else settings(row)).items():
            if row.line <= last_above:
                given[name] = {row.line: value}
            elif name in given:
                given[name][row.line] = value
        is_title = row.kinds.lstrip()[:1] == WORD and DATE not in row.kinds
        if is_title and names not in headers and not (row.mark or settings(row)):
            titles = {row.line: row} if row.line <= last_above else titles | {row.line: row}
    under_header = {row.line for row in above if header and row.line > header[0].line}
    uncommented = under_header - {row.line for row in above if row.mark}
    stepped = {
        name: {line: _value(name, text) for line, text in texts.items()}
        for name, texts in given.items()
        if len(set(texts.values())) > 1 or (len(texts) == 1 and texts.keys() <= uncommented)
    }
    texts = {line: " ".join(row.filled) for line, row in titles.items()}
    if stepped or len(set(texts.values())) < 2 or min(titles) > last_above:
        return stepped
    alike = len({row.first_word for row in titles.values()}) == 1
    return {"section": dict(texts)} if alike or repeats or min(titles) in under_header else {}


def _value(name: str, text: str) -> object:
    scaled = None if _TEMPERATURE.fullmatch(name) and text.endswith("K") else with_si_prefix(text)
    return text if scaled is None else scaled
