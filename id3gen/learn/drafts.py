"""Drafts become rules: ids, and statistics counted on the rows that each really decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import fsum

from id3gen.learn.counts.source import CountSource
from id3gen.learn.nodes import Counts
from id3gen.learn.weighting import Weighting
from id3gen.rules.values import Rule, Target, When, lift_of


@dataclass(frozen=True, slots=True)
class Draft:
    """A rule before it has an id and statistics. The last of a list has no conditions."""

    when: When
    label: int
    counts: Counts  # for a fallback, those of its node
    rows: int = 0  # the training rows that it decides
    fallback: bool = False


def recount(drafts: Sequence[Draft], source: CountSource) -> list[Draft]:
    """Count over the whole table. A rule that decides no row keeps the counts that it has."""
    decided = source.count_decided([draft.when for draft in drafts])
    counts: list[Counts] = [{} for _ in drafts]
    rows = [0] * len(drafts)
    columns = decided.rule, decided.label, decided.rows, decided.weight
    for rule, label, number, weight in sorted(zip(*(c.tolist() for c in columns), strict=True)):
        counts[rule][label] = weight
        rows[rule] += number
    return [
        replace(draft, counts=own or draft.counts, rows=number)
        for draft, own, number in zip(drafts, counts, rows, strict=True)
    ]


def training_accuracy(drafts: Sequence[Draft], weighting: Weighting) -> float:
    """By row weight. Class weights steer learning, and play no part here."""
    right = sum(draft.counts.get(draft.label, 0) for draft in drafts if draft.rows)
    return right / int(weighting.totals.weights.sum())


def training_errors(drafts: Sequence[Draft], weighting: Weighting) -> float:
    """The evidence that the rules get wrong."""
    weighed = ((weighting.weigh(draft.counts), draft.label) for draft in drafts if draft.rows)
    return fsum(w for weights, then in weighed for label, w in weights.items() if label != then)


def publish(drafts: Sequence[Draft], target: Target, weighting: Weighting) -> tuple[Rule, ...]:
    labels = target.labels
    overall = (weighting.totals.weights * weighting.totals.unit).tolist()
    total = fsum(overall)
    rules = []
    numbered = {"R": 0, "F": 0}
    for draft in drafts:
        series = "F" if draft.fallback else "R"
        numbered[series] += 1
        counts = {labels[label]: n for label, n in shown_counts(draft, weighting).items()}
        then = labels[draft.label]
        lift = lift_of(counts.get(then, 0) / fsum(counts.values()), overall[draft.label] / total)
        name = f"{series}{numbered[series]}" if draft.when else "default"
        rules.append(Rule(name, draft.when, then, counts, draft.rows, lift, draft.fallback))
    return tuple(rules)


def shown_counts(draft: Draft, weighting: Weighting) -> dict[int, float]:
    """Real rows: with their row weights, and without class weights."""
    return {label: tidy(n * weighting.totals.unit) for label, n in draft.counts.items()}


def tidy(weight: float) -> float:
    """Without the last digits, which only show how the weights were rounded."""
    if not weight.is_integer():
        weight = float(f"{weight:.7g}")
    return int(weight) if weight.is_integer() and weight < 2**53 else weight
