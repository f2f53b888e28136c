"""Exact reasoning about which rows rules match, without any rows.

A box is a set of rows: for each feature that it names, the mask of atoms that the cell is in.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from id3gen.rules.axes import MISSING, Axis, OrderedAxis, TextAxis, lowest
from id3gen.rules.values import Condition, RuleSet, Value

Box = dict[str, int]
DEFAULT_EFFORT = 2_000_000  # comparisons of one box with another, for one search


class Undecided(Exception):
    """A search used up its effort. Covering is NP-hard, so some lists have no quick answer."""


class Space:
    def __init__(self, ruleset: RuleSet) -> None:
        self.axes: dict[str, Axis] = {
            feature.name: TextAxis(feature, ruleset.categories[feature.name])
            if feature.type == "text"
            else OrderedAxis(feature, ruleset.tests[feature.name])
            for feature in ruleset.tested
        }
        self._masks = {
            test: self.axes[name].mask(test)
            for name, tests in ruleset.tests.items()
            for test in tests
        }
        self.boxes = [self.box(rule.when) for rule in ruleset.rules]

    def box(self, conditions: Iterable[Condition]) -> Box:
        """The rows that pass conditions taken from the rules. A mask of 0 means that none do."""
        return {condition.feature: self._masks[condition] for condition in conditions}

    @cached_property
    def _levels(self) -> list[list[Box]]:
        """The rules' boxes, then boxes round each pair of those, and so on up to one."""
        levels = [self.boxes]
        while len(below := levels[-1]) > 1:
            pairs = zip(below[::2], [*below[1::2], below[-1]], strict=False)
            levels.append([{f: m | b[f] for f, m in a.items() if f in b} for a, b in pairs])
        return levels

    def overlapping(self, box: Box, start: int = 0, stop: int | None = None) -> Iterator[int]:
        """The positions, from `start` and before `stop`, of rules that share a row with the box."""
        levels = self._levels
        stop = len(self.boxes) if stop is None else stop
        pending = [(len(levels) - 1, 0)] if all(box.values()) else []
        while pending:
            level, at = pending.pop()
            in_reach = at << level < stop and (at + 1) << level > start
            if in_reach and overlaps(levels[level][at], box):
                if level:
                    pending += (level - 1, 2 * at + 1), (level - 1, 2 * at)
                else:
                    yield at

    def reaching(self, box: Box, position: int, effort: int = DEFAULT_EFFORT) -> Box | None:
        """Rows of the box that no rule before `position` matches; None if there are none."""
        earlier = [self.boxes[at] for at in self.overlapping(box, stop=position)]
        return self.uncovered(box, earlier, effort)

    def uncovered(
        self, box: Box, others: Sequence[Box], effort: int = DEFAULT_EFFORT
    ) -> Box | None:
        """A part of the box that lies outside all the others; None if they cover it."""
        pending = [(box, others)] if all(box.values()) else []
        while pending:
            part, rivals = pending.pop()
            effort -= len(rivals) + 1
            if effort < 0:
                raise Undecided
            rivals = [rival for rival in rivals if overlaps(rival, part)]
            if not rivals:
                return part
            # The rival with the fewest ways out either covers the part or narrows it the most.
            nearest = min(rivals, key=lambda rival: self._ways_out(part, rival))
            pending += ((piece, rivals) for piece in reversed(self.subtract(part, nearest)))
        return None

    def _ways_out(self, box: Box, other: Box) -> int:
        return sum(1 for f, mask in other.items() if (box.get(f) or self.axes[f].full) & ~mask)

    def subtract(self, box: Box, other: Box) -> list[Box]:
        """Disjoint boxes that hold the rows of `box` outside `other`. The two must overlap."""
        pieces, inside = [], dict(box)
        for name, mask in other.items():
            current = inside.get(name, self.axes[name].full)
            if current & ~mask:
                pieces.append({**inside, name: current & ~mask})
                inside[name] = current & mask
        return pieces

    def typical_atom(self, name: str, mask: int) -> int:
        """An atom of the mask that makes a natural example: present, and named if it is text."""
        axis = self.axes[name]
        liked = mask & (~axis.named & ~MISSING if axis.ranged else axis.named)
        return lowest(liked or mask & ~MISSING or mask)

    def example(self, box: Box) -> dict[str, Value | None]:
        """A row of the box, with a cell for every tested feature."""
        return {
            name: axis.example(self.typical_atom(name, box.get(name, axis.full)))
            for name, axis in self.axes.items()
        }


def overlaps(one: Box, other: Box) -> bool:
    """Whether two boxes share a row. `other` must not be empty."""
    for name, mask in one.items():  # noqa: SIM110, a third faster than all()
        if not mask & other.get(name, mask):
            return False
    return True


def intersect(one: Box, other: Box) -> Box:
    return {**one, **{name: mask & one.get(name, mask) for name, mask in other.items()}}
