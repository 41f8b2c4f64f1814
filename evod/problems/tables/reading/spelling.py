"""How people write numbers, dates, names and missing values in a cell."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n"})
NO_VALUE = MISSING | {"none", "nil", "missing", "n.a.", ".", "-", "--", "\N{EN DASH}", "—"}
"""Missing among numbers and dates. Among categories, the added ones may mean something."""

LARGEST = 3e38
"""About the largest 32-bit float."""

EXACT = 2**53
"""From here on, a double cannot tell all whole numbers apart."""

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_TYPESET = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u200b\ufeff")
TRUTHS = {"false": "0", "true": "1"}
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'", "$€£¥₹")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{groups} ']\d{{2,3}})*[{groups} ']\d{{3}}|\d+)"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, groups in (".,", ",.")
}
_ACCOUNTANTS_ZERO = re.compile(r"[$€£¥₹]\s*-|-\s*[$€£¥₹]")
_CURRENCY = r"[A-Z]{1,2}\$|AUD|BRL|CAD|CHF|CNY|DKK|EUR|GBP|INR|JPY|NOK|PLN|SEK|USD"
_MEASURE = re.compile(
    rf"[+\N{{MINUS SIGN}}-]?[\d.,']*\d\s?([^\d\s.,+-][^\d\s]{{0,7}})|({_CURRENCY})\s?-?\d[\d.,']*"
)
_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:n]: m for m, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, None)}
_DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})([-/. ]) ?(\d{1,2}|[a-z]{3,9}),?\2 ?(\d{4}|\d\d?)"
    r"(?:(?:,? |t)(\d\d?)(:\d\d[\d:.]*) ?([ap]m)? ?(z|utc|[+-][\d:]+)?)?"
)
_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def level(text: str, keep_case: bool = False) -> str:
    """A category as a model stores it."""
    return text.strip() if keep_case else text.strip().translate(_LOWER)


def plain_key(text: str, keep_case: bool = False) -> str:
    """A level in one Unicode form. Data frames turn the code 2 into 2.0, and this turns it back."""
    key = unicodedata.normalize("NFC", level(text, keep_case))
    return re.sub(r"^(-?\d+)\.0+$", r"\1", key) if key.endswith("0") else key


def category_key(text: str, keep_case: bool = False) -> str:
    """What the spellings of one category share, whichever spaces, dashes and accents they use."""
    text = " ".join(unicodedata.normalize("NFC", text).translate(_TYPESET).split())
    return plain_key(text if keep_case else text.lower(), keep_case)


def code_value(key: str) -> str | None:
    """What is left of a code once a spreadsheet has turned 02 into 2, or true into 1."""
    return (key.lstrip("0") or "0") if key.isdecimal() else TRUTHS.get(key.lower())


@lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    """What the spellings of one column's name share."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def natural_key(name: str) -> str:
    """Sorts x2 before x10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(10), name_key(name))


def words(name: str) -> str:
    """A column's name as plain words: subjectID and Subject_id are both `subject id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def number(text: str, mark: str) -> float | None:
    """The number that `text` spells with this decimal mark, if any."""
    if not _NUMBER[mark].fullmatch(text):
        if _ACCOUNTANTS_ZERO.fullmatch(text):
            return 0.0
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS).strip()
        if text.startswith("(") and text.endswith(")"):
            text = f"-{text[1:-1].strip()}"
        elif text.endswith("-"):  # As ledgers write it.
            text = f"-{text[:-1].strip()}"
        if not _NUMBER[mark].fullmatch(text):
            return None
    return float(text.translate(_PLAIN[mark]))


def unit(text: str) -> str:
    """What stands beside a number: a percent sign, a unit after it, or a currency before it."""
    match = _MEASURE.fullmatch(text)
    found = (match[1] or match[2]).strip() if match else ""
    return "" if found in "$€£¥₹" else found


def without_unit(text: str, unit: str) -> str:
    return text.removesuffix(unit).removeprefix(unit).strip()


def is_number(text: str) -> bool:
    return any(number(text.removesuffix("%"), mark) is not None for mark in ".,")


def decimal_marks(cells: Iterable[str]) -> str:
    """The marks that cells need, the commoner first."""
    needed = Counter(_mark_needed(cell) for cell in cells if "." in cell or "," in cell)
    return "".join(mark for mark, _ in needed.most_common())


def _mark_needed(cell: str) -> str:
    """None for 1,234, which can be read with either; but $1,234 is over a thousand."""
    marks = [mark for mark in ".," if number(cell.removesuffix("%"), mark) is not None]
    if len(marks) == 2:
        return "." if "," in cell and any(sign in cell for sign in "$£¥₹") else ""
    return "".join(marks)


def days(text: str, order: str) -> float | None:
    """The days from 1970 to the date that `text` spells, if any. With no zone, a time is UTC."""
    if not (match := _DATE.fullmatch(text.lower())):
        return None
    first, separator, second, third, hour, minutes, half, zone = match.groups()
    if first.isdigit() and len(first) == 4:
        year, month, day = first, second, third
    elif first.isalpha() or not (second.isalpha() or order == "dmy" or separator == "."):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    if len(year) == 2 and (separator != "." or len(day + month) == 4):  # 1.2.10 is a version.
        year = ("20" if year < "69" else "19") + year
    hours = _hours(hour or "0", half)
    offset = zone if zone and zone[0] in "+-" else "Z"
    iso = f"{year}-{_MONTH.get(month, month):0>2}-{day:0>2}T{hours:02}{minutes or ''}{offset}"
    try:
        return (datetime.fromisoformat(iso) - _EPOCH).total_seconds() / 86_400
    except ValueError:
        return None


def time_of_day(text: str) -> float | None:
    """As a share of a day, as in a spreadsheet."""
    if not (clock := _CLOCK.fullmatch(text.lower())):
        return None
    return (_hours(clock[1], clock[4]) + int(clock[2]) / 60 + float(clock[3] or 0) / 3600) / 24


def _hours(hour: str, half: str | None) -> int:
    return int(hour) % 12 + 12 * (half == "pm") if half else int(hour)


def is_date(text: str) -> bool:
    return days(text, "dmy") is not None or days(text, "mdy") is not None


def is_value(text: str) -> bool:
    return is_number(text) or is_date(text) or time_of_day(text) is not None


def holds_values(rows: Iterable[Sequence[str]], column: int) -> bool:
    """Whether most of what is in that column is numbers, dates or times."""
    cells = [row[column] for row in rows if column < len(row)]
    cells = [cell for cell in cells if cell.lower() not in NO_VALUE]
    return 2 * sum(map(is_value, cells)) > len(cells)


def written(value: float) -> str:
    """A number as the text of a category or a class."""
    return "" if math.isnan(value) else repr(value).removesuffix(".0")
