"""Joining the tests on a path into one condition for each feature."""

from dataclasses import replace

from id3gen.rules.values import Between, Condition, NoneOf, OneOf

Path = dict[str, Condition]  # in the order that the features were first tested


def extended(path: Path, condition: Condition) -> Path:
    earlier = path.get(condition.feature)
    return {**path, condition.feature: condition if earlier is None else both(earlier, condition)}


def both(one: Condition, other: Condition) -> Condition:
    """The condition that holds where both do. Ranges are of the form low < x <= high."""
    name, or_missing = one.feature, one.or_missing and other.or_missing
    if isinstance(one, Between) and isinstance(other, Between):
        low = max((end for end in (one.low, other.low) if end is not None), default=None)
        high = min((end for end in (one.high, other.high) if end is not None), default=None)
        return Between(name, low, high, or_missing=or_missing)
    if isinstance(one, Between) or isinstance(other, Between):
        # Beside a range, the other test can only be "missing" or "present".
        if isinstance(one, OneOf) or isinstance(other, OneOf):
            return OneOf(name, (), or_missing)
        return replace(one if isinstance(one, Between) else other, or_missing=or_missing)
    if isinstance(one, NoneOf) and isinstance(other, NoneOf):
        return NoneOf(name, tuple(sorted({*one.values, *other.values})), or_missing)
    listed, sieve = (other, one) if isinstance(other, OneOf) else (one, other)
    named, keep = set(sieve.values), isinstance(sieve, OneOf)
    return OneOf(name, tuple(v for v in listed.values if (v in named) == keep), or_missing)
