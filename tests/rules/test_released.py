"""Rule files that a release wrote, beside what that release predicted. Never make them again."""

import csv
from pathlib import Path

import pytest

import id3gen
from id3gen.rules.loading import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_file_gives_the_same_answers(version):
    rules = Path(__file__).with_name("released") / f"format-{version}.yaml"
    with rules.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    model = id3gen.load(rules)
    deciding = [model.rules[position] for position in model.decide(rows)]
    assert [(rule.then, rule.id, rule.confidence) for rule in deciding] == [
        (row["prediction"], row["rule"], float(row["confidence"])) for row in rows
    ]
