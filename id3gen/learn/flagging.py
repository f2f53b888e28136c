"""Rules for one positive label: keeping the list falling, and choosing how far down it flags."""

from dataclasses import replace
from itertools import pairwise, takewhile
from math import fsum

import numpy as np

from id3gen.common.errors import InputError, counted, quoted, suggest
from id3gen.learn.counts.source import CountSource, categories_of
from id3gen.learn.drafts import Draft, recount, shown_counts
from id3gen.learn.options import LearnOptions
from id3gen.learn.weighting import Weighting, label_position
from id3gen.rules.cells import spell
from id3gen.rules.wording import percent

_SLACK = 1e-12


def positive_position(source: CountSource, options: LearnOptions) -> int:
    """Also checks that the directions suit the table."""
    features = {feature.name: feature for feature in source.features}
    for name, direction in options.directions.items():
        if (feature := features.get(name)) is None:
            hint = suggest(name, features, "features")
            raise InputError(f"--{direction} names {quoted(name)}, which is not a feature. {hint}")
        if feature.type != "boolean" and categories_of(feature) is not None:
            raise InputError(
                f"--{direction} needs a number, a date or a boolean, and {quoted(name)} holds "
                "categories, which have no order. Give it as numbers, or in a frame as an ordered "
                "category."
            )
    position = label_position(options.positive, source.target, "the positive label is")
    rows = source.totals().rows
    if rows[position] in (0, rows.sum()):
        raise InputError(
            f"{'every' if rows[position] else 'no'} row has the positive label "
            f"{quoted(options.positive)}. Rules need rows with it and rows without."
        )
    return position


def falling(
    drafts: list[Draft], source: CountSource, weighting: Weighting, positive: int, least: int
) -> list[Draft]:
    """Count on the whole table, and drop rules until each has `least` rows and no rate rises."""
    while True:
        drafts = recount(drafts, source)
        rates = [_rate(draft, weighting, positive) for draft in drafts]
        if not drafts[-1].rows:  # the last rule is the default in all but name
            drafts[-2:] = [replace(drafts[-2], when=())]
        elif small := [at for at, draft in enumerate(drafts[:-1]) if draft.rows < least]:
            del drafts[small[0]]
        elif rises := [at for at, (above, below) in enumerate(pairwise(rates)) if below > above]:
            pair = range(rises[0], min(rises[0] + 2, len(drafts) - 1))
            del drafts[min(pair, key=lambda at: drafts[at].rows)]
        else:
            return drafts


def _rate(draft: Draft, weighting: Weighting, positive: int) -> float:
    """Exactly the probability that the rule file will give."""
    counts = shown_counts(draft, weighting)
    return counts.get(positive, 0) / (sum(counts.values()) or 1)


def cut(
    drafts: list[Draft],
    source: CountSource,
    weighting: Weighting,
    positive: int,
    options: LearnOptions,
) -> tuple[list[Draft], str]:
    """The rules with their answers, and a note that says where the cut is and why."""
    flagged = np.cumsum([0, *(sum(draft.counts.values()) for draft in drafts)])
    caught = np.cumsum([0, *(draft.counts.get(positive, 0) for draft in drafts)])
    flagged_share, caught_share = flagged / flagged[-1], caught / caught[-1]
    if (most := options.flag_at_most) is not None:
        size = int(caught[flagged_share <= most + _SLACK].argmax())
        reason = f"the widest that flags at most {most * 100:.3g}%"
    elif (least := options.catch_at_least) is not None:
        size = int(np.argmax(caught_share >= least - _SLACK))
        reason = f"the narrowest that catches at least {least * 100:.3g}%"
    elif (sure := options.min_confidence) is not None:
        size = sum(_rate(draft, weighting, positive) >= sure - _SLACK for draft in drafts)
        reason = f"the widest whose rules each have a confidence of {sure * 100:g}%"
    elif options.class_weight is not None:
        weighed = (weighting.weigh(draft.counts) for draft in drafts)
        size = len(list(takewhile(lambda w: 2 * w.get(positive, 0) > fsum(w.values()), weighed)))
        reason = "the one that the class weights favour"
    else:
        size = int((caught / (flagged + caught[-1]))[:-1].argmax())
        reason = (
            "the best balance of precision and recall (F1); "
            "--flag-at-most or --catch-at-least moves it"
        )
    name = quoted(spell(source.target.labels[positive]))
    if size:
        top = "all the rules" if size == len(drafts) else f"the top {counted(size, 'rule')}"
        note = (
            f"Flagging {name} by {top} takes {percent(flagged_share[size])} of the rows and "
            f"catches {percent(caught_share[size])}. That cut is {reason}."
        )
    elif len(drafts) > 1:
        note = (
            f"No rule flags {name}, as the cut is {reason}. The top rule alone would take "
            f"{percent(flagged_share[1])} of the rows and catch {percent(caught_share[1])}. "
            "Widen the cut to flag it."
        )
    else:
        note = f"No rule tells {name} from the other labels more clearly than chance would."
    totals = weighting.totals.weights.tolist()
    others = [label for label in range(len(totals)) if label != positive]

    def answered(at: int, draft: Draft) -> Draft:
        commonest = max(others, key=lambda label: (draft.counts.get(label, 0), totals[label]))
        return replace(draft, label=positive if at < size else commonest)

    return [answered(at, draft) for at, draft in enumerate(drafts)], note
