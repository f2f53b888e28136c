# id3gen checksum: 76567bd1f9260725
# fmt: off
"""Rules fingerprint: 98d1a0a1c77cd050. Generated: edit the rules, not this file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from math import isnan, nan
from typing import Any, NamedTuple

FINGERPRINT = "98d1a0a1c77cd050"
ABOUT: dict[str, str] = {}
TARGET = "species"
LABELS = ["Adelie", "Chinstrap", "Gentoo"]
FEATURES = ["island", "bill_length_mm", "flipper_length_mm", "sex"]
Row = Mapping[str, Any]  # raw cells by column; an absent one raises KeyError


class Decision(NamedTuple):
    label: str
    rule: str
    confidence: float | None  # the label's share of the rule's training rows
    reason: str


def decide(row: Row) -> Decision:
    """First match wins. A missing cell is None or NaN; a bad one raises ValueError."""
    island = _category(row, "island")
    bill_length_mm = _number(row, "bill_length_mm")
    flipper_length_mm = _number(row, "flipper_length_mm")
    sex = _category(row, "sex")

    if (
        (flipper_length_mm >= 207 or isnan(flipper_length_mm))
        and island in {"Biscoe", None}
    ):
        return R1  # gives Gentoo (123 training rows, 100% right)
    if bill_length_mm > 42.35 and sex == "female":
        return R2  # gives Chinstrap (34 training rows, 97% right)
    if bill_length_mm > 46:
        return R3  # gives Chinstrap (34 training rows, 100% right)
    return DEFAULT  # gives Adelie (153 training rows, 99% right)


def predict(row: Row) -> str:
    return decide(row).label


def predict_many(rows: Iterable[Row]) -> list[str]:
    return [decide(row).label for row in rows]


def predict_proba(row: Row) -> dict[str, float]:
    """Each label's share of the training rows that the deciding rule covered."""
    found = decide(row)
    counts = _COUNTS.get(found.rule, {found.label: 1})
    return {label: counts.get(label, 0) / sum(counts.values()) for label in LABELS}


def explain(row: Row) -> dict[str, Any]:
    label, rule, confidence, reason = decide(row)  # the default has no conditions
    answer = {"prediction": label, "rule": rule, "confidence": confidence}
    return {**answer, "reason": reason, "conditions": "" if rule == "default" else reason}


R1 = Decision(
    "Gentoo", "R1", 123 / 123,
    "(flipper_length_mm >= 207 or missing) AND (island = Biscoe or missing)",
)
R2 = Decision("Chinstrap", "R2", 33 / 34, "bill_length_mm > 42.35 AND sex = female")
R3 = Decision("Chinstrap", "R3", 34 / 34, "bill_length_mm > 46")
DEFAULT = Decision("Adelie", "default", 152 / 153, "no earlier rule applies")
_COUNTS: dict[str, dict[str, float]] = {  # training rows
    "R1": {"Gentoo": 123},
    "R2": {"Chinstrap": 33, "Gentoo": 1},
    "R3": {"Chinstrap": 34},
    "default": {"Adelie": 152, "Chinstrap": 1},
}
_MISSING = dict.fromkeys(["", "na", "n/a", "nan", "null", "none", "#n/a"], None)
_SPELLINGS: dict[str, dict[str, str | None]] = {  # any other text equals no category
    "island": {
        **_MISSING, "biscoe": "Biscoe", "dream": "Dream", "torgersen": "Torgersen",
    },
    "sex": {**_MISSING, "na": "NA", "female": "female", "male": "male"},
}
_CATEGORIES = {column: set(known.values()) for column, known in _SPELLINGS.items()}
# Not str.lower, which differs between Pythons, and from SQL, beyond ASCII.
_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
_NUMBER = re.compile(r"(?ai)[+-]?((\d{1,308}(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity)")


def _text(cell: Any, column: str) -> str:
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "__len__"):  # a list, a dict or bytes
        raise ValueError(f"{column}: {cell!r} is not a single value")
    text = str(cell).removesuffix(".0")  # a code read as 1.0 is the category 1
    return "" if text in ("None", "nan", "NaN", "NaT", "<NA>") else text


def _category(row: Row, column: str) -> str | None:  # None is missing
    cell = row[column]
    if type(cell) is str and cell in _CATEGORIES[column]:
        return cell
    text = _text(cell, column)
    return _SPELLINGS[column].get(text.strip(" ").translate(_LOWER), text)


def _number(row: Row, column: str) -> float:
    cell = row[column]
    if type(cell) is float or (type(cell) is int and abs(cell) < 2**53):  # exact
        return cell
    word = _text(cell, column).strip(" ")
    if word.lower() in ("", "na", "n/a", "nan", "?"):  # other words are errors
        return nan  # missing, which fails every comparison
    if not _NUMBER.fullmatch(word):
        raise ValueError(f"{column}: {cell!r} is not a number")
    return float(cell)  # not float(word), which would round a 32-bit float
