"""Accuracy, size and time on planted trees of many shapes, beside LightGBM and scikit-learn.

    python -m benchmarks.planted [--rows N] [--seed N] [--no-peers] [FAMILY ...]

Times are by the clock, and every tool may use every core.
"""

import argparse
import warnings
from functools import partial

import pandas as pd

import id3gen
from benchmarks.families import FAMILIES, table_of
from benchmarks.measuring import best_of, describe_machine, duration, heading, row


def timed(work, *arguments, **options):
    seconds, result = best_of(partial(work, *arguments, **options), patience=2)
    return result, seconds


def ours(table, method):
    names = [f"c{at}" for at in range(table.x.shape[1])]
    kinds = {names[at]: "int8" for at in table.categorical}
    x, test_x = (pd.DataFrame(x, columns=names).astype(kinds) for x in (table.x, table.test_x))
    options = {"categorical": [*kinds, "y"], "method": method}
    model, seconds = timed(id3gen.train, x.assign(y=table.y), "y", **options)
    return model.predict(test_x), len(model.rules), seconds


def peers(table):
    import lightgbm
    from sklearn.tree import DecisionTreeClassifier

    def boosted(rounds, y):
        labels = int(y.max()) + 1
        kind = {"objective": "multiclass", "num_class": labels} if labels > 2 else {}
        data = lightgbm.Dataset(table.x, y, categorical_feature=table.categorical)
        options = {"objective": "binary", "num_leaves": 255, "verbose": -1} | kind
        return lightgbm.train(options, data, rounds)

    tree, seconds = timed(DecisionTreeClassifier(criterion="entropy").fit, table.x, table.y)
    yield "scikit-learn", tree.predict(table.test_x), tree.get_n_leaves(), seconds
    yield "one LightGBM tree", None, "", timed(boosted, 1, table.y == 0)[1]
    if table.family.labels <= 10:  # a round is a tree for each label
        model, seconds = timed(boosted, 60, table.y)
        scores = model.predict(table.test_x)
        predicted = scores.argmax(axis=1) if scores.ndim > 1 else scores > 0.5
        yield "LightGBM, 60 rounds", predicted, "", seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("families", nargs="*", help=", ".join(FAMILIES))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    describe_machine()
    ours(table_of(FAMILIES["many-way"], 1_000), "auto")  # imports are not timed
    heading("Family", "Leaves", "Best", "Learner", "Accuracy", "Rules", "Time")
    for name in args.families or FAMILIES:
        table = table_of(FAMILIES[name], args.rows, args.seed)
        results = [(method, *ours(table, method)) for method in ("auto", "pruned")]
        for learner, predicted, rules, seconds in (
            *results,
            *(() if args.no_peers else peers(table)),
        ):
            best = f"{table.accuracy(table.truth):.4f}"
            accuracy = "" if predicted is None else f"{table.accuracy(predicted):.4f}"
            row(name, table.leaves, best, learner, accuracy, rules, duration(seconds))


if __name__ == "__main__":
    main()
