# id3gen checksum: bf7dc0e6d50e1596
# fmt: off
"""Rules fingerprint: 5a0c5b2104cf67bd. Generated: edit the rules, not this file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

FINGERPRINT = "5a0c5b2104cf67bd"
ABOUT: dict[str, str] = {}
TARGET = "Decision"
LABELS = ["No", "Yes"]
FEATURES = ["Outlook", "Humidity", "Wind"]
Row = Mapping[str, Any]  # raw cells by column; an absent one raises KeyError


class Decision(NamedTuple):
    label: str
    rule: str
    confidence: float | None  # the label's share of the rule's training rows
    reason: str


def decide(row: Row) -> Decision:
    """First match wins. A missing cell is None or NaN; a bad one raises ValueError."""
    outlook = _category(row, "Outlook")
    humidity = _category(row, "Humidity")
    wind = _category(row, "Wind")

    if outlook == "Overcast":
        return R1  # gives Yes (4 training rows, 100% right)
    if outlook == "Rain" and wind == "Strong":
        return R2  # gives No (2 training rows, 100% right)
    if outlook == "Rain" and wind == "Weak":
        return R3  # gives Yes (3 training rows, 100% right)
    if outlook == "Sunny" and humidity == "High":
        return R4  # gives No (3 training rows, 100% right)
    if outlook == "Sunny" and humidity == "Normal":
        return R5  # gives Yes (2 training rows, 100% right)
    if outlook == "Sunny":
        return F1  # gives No (fallback, 60% right)
    return DEFAULT  # gives Yes (0 training rows, 64% right)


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


R1 = Decision("Yes", "R1", 4 / 4, "Outlook = Overcast")
R2 = Decision("No", "R2", 2 / 2, "Outlook = Rain AND Wind = Strong")
R3 = Decision("Yes", "R3", 3 / 3, "Outlook = Rain AND Wind = Weak")
R4 = Decision("No", "R4", 3 / 3, "Outlook = Sunny AND Humidity = High")
R5 = Decision("Yes", "R5", 2 / 2, "Outlook = Sunny AND Humidity = Normal")
F1 = Decision("No", "F1", 3 / 5, "Outlook = Sunny")
DEFAULT = Decision("Yes", "default", 9 / 14, "no earlier rule applies")
_COUNTS: dict[str, dict[str, float]] = {  # training rows
    "R1": {"Yes": 4},
    "R2": {"No": 2},
    "R3": {"Yes": 3},
    "R4": {"No": 3},
    "R5": {"Yes": 2},
    "F1": {"No": 3, "Yes": 2},
    "default": {"No": 5, "Yes": 9},
}
_MISSING = dict.fromkeys(["", "na", "n/a", "nan", "null", "none", "#n/a"], None)
_SPELLINGS: dict[str, dict[str, str | None]] = {  # any other text equals no category
    "Outlook": {**_MISSING, "overcast": "Overcast", "rain": "Rain", "sunny": "Sunny"},
    "Humidity": {**_MISSING, "high": "High", "normal": "Normal"},
    "Wind": {**_MISSING, "strong": "Strong", "weak": "Weak"},
}
_CATEGORIES = {column: set(known.values()) for column, known in _SPELLINGS.items()}
# Not str.lower, which differs between Pythons, and from SQL, beyond ASCII.
_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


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
