"""The learning methods: from a source of counts to a rule set."""

from dataclasses import dataclass
from math import inf

from id3gen.learn.counts import CountSource
from id3gen.learn.extraction import extract
from id3gen.learn.grid import lay_grid
from id3gen.learn.growth import Grower
from id3gen.learn.memory import MemorySource
from id3gen.learn.options import LearnOptions
from id3gen.learn.splits import Style
from id3gen.learn.statistics import publish, recount, training_accuracy
from id3gen.learn.weighting import Weighting
from id3gen.rules.columns import Dataset
from id3gen.rules.values import RuleSet


@dataclass(frozen=True, slots=True)
class Learned:
    ruleset: RuleSet
    method: str  # the one really used, never "auto"
    importances: dict[str, float]  # each feature's share of the information that the rules use
    training_accuracy: float
    notes: list[str]


def learn(dataset: Dataset, options: LearnOptions) -> Learned:
    return learn_from(MemorySource(dataset), options)


def learn_from(source: CountSource, options: LearnOptions) -> Learned:
    totals = source.totals()
    weighting = Weighting.of(totals, source.target, options.class_weight)
    grower = Grower(source, lay_grid(source, int(totals.rows.sum())), weighting)
    style = Style("each", charged=False, criterion=options.criterion or "gain")
    drafts = extract(grower.grow(style, lambda node: -inf, options.max_depth))
    if not weighting.units_are_rows:
        drafts = recount(drafts, source)
    importances = {feature.name: 0.0 for feature in source.features}
    accuracy = training_accuracy(drafts, weighting)
    return Learned(publish(drafts, source, weighting), "id3", importances, accuracy, [])
