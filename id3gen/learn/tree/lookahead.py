"""Where rows are plenty, a split is also judged by what it lets the other features tell.

A test that belongs at the top of a tree may gain little itself, but every test below it gains
more once it is made. One that belongs lower down does that only for the few on its own paths.
So the greedy split is tried first, with a branch for each category, and then the feature that it
helps most. Categories whose branches look alike stay together.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from math import log2

import numpy as np

from id3gen.learn.arrays import Flags, Ints, run_heads
from id3gen.learn.counts.source import BinGrid, CountSource, Fan, branch_of_bin
from id3gen.learn.nodes import Node
from id3gen.learn.tree.branching import child_of
from id3gen.learn.tree.contrasts import MOST_CATEGORIES, Contrasts
from id3gen.learn.tree.cuts import Cutter
from id3gen.learn.tree.histograms import Histograms, histograms_in, joined, on_one_axis
from id3gen.learn.tree.impurity import bits_of
from id3gen.learn.tree.trials import Trial, Trials
from id3gen.learn.weighting import Weighting

_PLENTY = 500  # rows in a node
_MOST_COUNTS = 2**22  # that a level holds on to
_RIVALS = 5
_PLAIN = 0.2  # a split that gains this share of its node's bits needs no second opinion
_ENTANGLED = 0.5  # nor does one that helps the others by less than this share of what it tells
_MOST_GUESSES = 24
_DEVIATIONS = 3

# Splits the nodes by their histograms; if told so, whatever that gains.
Splitter = Callable[[Sequence[Node], Iterable[Histograms], bool], None]


class Lookahead:
    def __init__(
        self,
        source: CountSource,
        grid: BinGrid,
        weighting: Weighting,
        cutter: Cutter,
        split: Splitter,
    ) -> None:
        self._source, self._grid, self._weighting = source, grid, weighting
        self._cutter, self._split = cutter, split
        self._contrasts = Contrasts(grid, weighting)
        cells = int(grid.sizes.sum()) * len(weighting.evidence)
        self.plenty = max(_PLENTY, cells / 4, weighting.total * cells / _MOST_COUNTS)
        self._known: dict[Node, Ints] = {}  # by [label, slot]: the last level, and some of the next

    def split(self, nodes: Sequence[Node]) -> None:
        """Split one level's nodes of `plenty` rows or more."""
        grid, weighting = self._grid, self._weighting
        counts = self._known = self._counted(nodes)
        self._split(nodes, histograms_in(list(counts.values()), grid, weighting.evidence), False)
        trials = Trials(self._source, grid, weighting, self._cutter, self._contrasts, dict(counts))
        guessed = self._guessed(trials, list(filter(self._is_deadlocked, nodes)))
        doubtful = (n for n in nodes if len(n.children) == 2 and n.gained < _PLAIN * self._bits(n))
        greedy = trials.run({n: self._axis_of(n) for n in doubtful if n not in guessed})
        entangled = {
            node: trial
            for node, trial in greedy.items()
            if len(trial.groups) > 1 and trial.helped.sum() >= _ENTANGLED * trial.told
        }
        adopted = _strongest(trials, entangled) | guessed
        self._adopt(trials, adopted)
        for node, trial in (greedy | adopted).items():
            self._known.update(self._inherited(node, trial))

    def _counted(self, nodes: Sequence[Node]) -> dict[Node, Ints]:
        """The heavier of two siblings is found by subtraction."""
        known, wanted = self._known, set(nodes)
        others = {
            heavier: (parent, lighter)
            for parent in dict.fromkeys(node.parent for node in nodes if node not in known)
            if parent in known and len(parent.children) == 2
            for lighter, heavier in [sorted(parent.children, key=lambda child: child.weight)]
            if heavier in wanted
        }
        whole = np.zeros(self._grid.sizes[0], np.int64)
        direct = dict.fromkeys(others[n][1] if n in others else n for n in nodes if n not in known)
        fans = [Fan(node, 0, whole, [sum(node.counts.values())]) for node in direct]
        for node, counts in zip(direct, self._source.cross(self._grid, fans), strict=True):
            known[node] = counts[0]
        known |= {node: known[parent] - known[other] for node, (parent, other) in others.items()}
        return {node: known[node] for node in nodes}

    def _is_deadlocked(self, node: Node) -> bool:
        """Whether no split pays and two labels are level, as under an exclusive-or."""
        if (node.children and node.surplus >= 0) or (node.parent and node.parent.surplus < 0):
            return False
        second, first = (n * self._weighting.row for n in sorted(node.counts.values())[-2:])
        return (first - second) ** 2 < _DEVIATIONS**2 * (first + second)

    def _guessed(self, trials: Trials, nodes: list[Node]) -> dict[Node, Trial]:
        """Try each feature of categories in turn, until one makes another tell much."""
        found: dict[Node, Trial] = {}
        axes = np.flatnonzero(~self._grid.ordered & (self._grid.sizes <= MOST_CATEGORIES + 1))
        for axis in axes.tolist() if nodes and len(axes) <= _MOST_GUESSES else ():
            tried = trials.run({node: axis for node in nodes if node not in found})
            found |= {n: each for n, each in tried.items() if each.helped.max() > _PLAIN * n.weight}
        return found

    def _bits(self, node: Node) -> float:
        return bits_of(self._weighting.weigh(node.counts).values())

    def _axis_of(self, node: Node) -> int:
        return self._grid.position[node.tests[0].feature]

    def _adopt(self, trials: Trials, adopted: dict[Node, Trial]) -> None:
        """A split is charged as in `splits`: for its feature, its form and its label shares."""
        grid, cuts = self._grid, {}
        for node, trial in adopted.items():
            own = trials.on_axis(node, trial.axis)
            if grid.ordered[trial.axis]:
                histogram = on_one_axis(own, trial.axis, grid, self._weighting.evidence)
                cuts[node] = _near(histogram, trials.above_cut(node, trial.axis)[own.any(axis=0)])
                node.children = []
            else:
                node.children, node.gap = list(self._children(node, trial, own)), None
        if cuts:
            self._split(list(cuts), [joined(list(cuts.values()))], True)
        for node in (node for node in adopted if node.children):
            axis, branches = adopted[node].axis, len(node.children)
            values = np.count_nonzero(trials.on_axis(node, axis).any(axis=0))
            form = log2(values) if grid.ordered[axis] else (values - 1) * log2(branches)
            node.gained = self._bits(node) - sum(map(self._bits, node.children))
            charge = log2(len(grid.axes)) + form + (branches - 1) * (len(node.counts) - 1)
            node.surplus = node.gained - charge

    def _children(self, node: Node, trial: Trial, own: Ints) -> Iterator[Node]:
        group_of = np.empty(len(trial.counts), np.int64)
        for at, group in enumerate(trial.groups):
            group_of[group] = at
        child = np.where(own.any(axis=0), group_of[trial.branch], -1)
        for bins in child == np.arange(len(trial.groups))[:, None]:
            counts = {label: n for label, n in enumerate((own @ bins).tolist()) if n}
            test = self._grid.axes[trial.axis].condition(bins)
            yield child_of(node, test, counts, self._weighting)

    def _inherited(self, node: Node, trial: Trial) -> Iterator[tuple[Node, Ints]]:
        """The children's counts, where each child is some of the trial's branches."""
        if self._grid.ordered[trial.axis]:
            return
        held = self._known[node][:, self._grid.slots(trial.axis)].any(axis=0)
        child, branch = branch_of_bin(self._grid.axes[trial.axis], node.tests), trial.branch
        owner = np.empty(len(trial.counts), np.int64)
        owner[branch[held]] = child[held]
        if (owner[branch[held]] == child[held]).all():
            for at, each in enumerate(node.children):
                yield each, trial.counts[owner == at].sum(axis=0)


def _strongest(trials: Trials, best: dict[Node, Trial]) -> dict[Node, Trial]:
    """Try the features that the best trial so far helps most."""
    tried = {node: [trial.axis] for node, trial in best.items()}
    waiting = list(best)
    for _ in range(_RIVALS):
        axes = {n: at for n in waiting if (at := _rival(best[n], tried[n])) is not None}
        waiting = list(axes)
        for node, axis in axes.items():
            tried[node].append(axis)
        for node, trial in trials.run(axes).items():
            if len(trial.groups) > 1 and trial.merit(best[node]) > best[node].merit(trial):
                best[node] = trial
    return best


def _rival(best: Trial, tried: list[int]) -> int | None:
    promise = best.promise.copy()
    promise[tried] = 0
    return int(promise.argmax()) if promise.max() > 0 else None


def _near(histogram: Histograms, above: Flags) -> Histograms:
    """One histogram of numbers, with no place to cut but in and beside the cells at this cut.

    The cells further out become one on each side, which seems to hold a single number.
    """
    first, cells = int(histogram.has_missing[0]), np.arange(len(above))
    cut = first + np.count_nonzero(~above[first:])
    place = np.where(cells < first, -3, (cells - cut).clip(-2, 1))
    starts = np.flatnonzero(run_heads(place))
    low = np.minimum.reduceat(histogram.low, starts)
    high = np.maximum.reduceat(histogram.high, starts)
    return replace(
        histogram,
        lengths=np.array([len(starts)]),
        counts=np.add.reduceat(histogram.counts, starts, axis=1),
        low=np.where(place[starts] == -2, high, low),
        high=np.where(place[starts] == 1, low, high),
    )
