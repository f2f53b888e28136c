"""Large rule lists of known shape."""

import random

from id3gen.rules.values import Between, Feature, OneOf, Rule, RuleSet, Target

_TARGET = Target("label", "text", ("a", "b", "c"))


def _ruleset(features, paths, rng):
    rules = [Rule(f"R{at}", tuple(path), rng.choice("abc")) for at, path in enumerate(paths, 1)]
    return RuleSet(_TARGET, tuple(features), (*rules, Rule("default", (), "a")))


def balanced_tree(leaves, seed=0):
    """A tree on twelve number columns and eight text ones, one rule a leaf, ranges merged."""
    rng = random.Random(seed)
    features = [Feature(f"n{at}", "number") for at in range(12)]
    features += [Feature(f"t{at}", "text", ("Blue", "Green", "Red")) for at in range(8)]

    def paths(path, count):
        if count == 1:
            yield path.values()
            return
        feature = rng.choice([f for f in features if f.type == "number" or f.name not in path])
        name = feature.name
        if feature.type == "text":
            sides = OneOf(name, ("Red",)), OneOf(name, ("Blue", "Green"))
        else:
            span = path.get(name, Between(name, or_missing=True))
            low, high = span.low or 0, span.high or 1000
            cut = round(low + (high - low) * rng.uniform(0.3, 0.7), 6)
            sides = (
                Between(name, span.low, cut, or_missing=span.or_missing),
                Between(name, cut, span.high),
            )
        for side, share in zip(sides, (count // 2, count - count // 2), strict=True):
            yield from paths({**path, name: side}, share)

    return _ruleset(features, paths({}, leaves), rng)


def chain(depth):
    """A tree in which each level tests a new column, and one branch goes on."""
    features = [Feature(f"c{at}", "text") for at in range(depth)]
    onward = [OneOf(feature.name, ("on",)) for feature in features]
    paths = [[*onward[:at], OneOf(f"c{at}", ("off",))] for at in range(depth)]
    return _ruleset(features, [*paths, onward], random.Random(depth))


def overlapping_list(count, seed=0):
    """Narrow rules in no order, as if written by hand."""
    rng = random.Random(seed)
    features = [Feature(f"n{at}", "number") for at in range(10)]

    def span(feature):
        low = float(rng.randrange(1000))
        return Between(feature.name, low, low + rng.randrange(1, 100))

    return _ruleset(features, (map(span, rng.sample(features, 3)) for _ in range(count)), rng)


def wide_list(columns):
    """A rule for each column, which also tests the next. Text and numbers take turns."""
    features = [Feature(f"c{at}", ("text", "number")[at % 2]) for at in range(columns)]
    tests = [OneOf(f.name, ("on",)) if f.type == "text" else Between(f.name, 1.5) for f in features]
    paths = zip(tests, [*tests[1:], tests[0]], strict=True)
    return _ruleset(features, paths, random.Random(columns))
