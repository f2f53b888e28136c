"""The decision structure as a Mermaid flowchart or a Graphviz graph."""

import re
from dataclasses import dataclass, field

from id3gen.common.text import printable
from id3gen.rules.values import Rule, RuleSet
from id3gen.rules.wording import show_value
from id3gen.show.structure import Branch, branches, trace
from id3gen.show.words import plain, words

_LONGEST_LINE = 120
# All that Mermaid could take for syntax, HTML or Markdown.
_MERMAID_SIGNS = re.compile(r"[^\w ,().%-]|\b_|_\b|[.)-](?= )|(?<=\\)n")


@dataclass(frozen=True, slots=True)
class Node:
    lines: list[str]
    rule: Rule | None = None  # of an answer
    follows: bool = False  # a question for the rows that took no branch of the one before


@dataclass(slots=True)
class Graph:
    ruleset: RuleSet
    nodes: list[Node] = field(default_factory=list)
    edges: list[tuple[int, str, int]] = field(default_factory=list)

    def add(self, then: Rule | tuple[Branch, ...]) -> int:
        """Add an answer, or a level's questions; return the node where it starts."""
        if isinstance(then, Rule):
            return self._add(Node([show_value(then.then), trace(then, self.ruleset)], then))
        if not then[0].tests:
            return self.add(then[0].then)
        first = asking = self._question(then[0])
        rest = "otherwise"
        for branch in then:
            if branch.follows:
                earlier, asking = asking, self._question(branch)
                self.edges.append((earlier, rest, asking))
            if len(branch.tests) == 1:
                answer = " ".join(word.text for word in words(branch.tests[0])[1:])
                answer, rest = answer.removeprefix("is "), "otherwise"
            else:
                answer, rest = "yes" if branch.tests else rest, "no"
            self.edges.append((asking, answer, self.add(branch.then)))
        return first

    def _question(self, branch: Branch) -> int:
        lines = [f"{'and ' if n else ''}{plain(test)}" for n, test in enumerate(branch.tests)]
        if len(branch.tests) == 1:
            lines = [printable(branch.tests[0].feature)]
        return self._add(Node(lines, follows=branch.follows))

    def _add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1


def graph_of(ruleset: RuleSet, fallbacks: bool) -> Graph:
    graph = Graph(ruleset)
    graph.add(branches(ruleset, fallbacks))
    graph.edges.sort(key=lambda edge: edge[2])
    return graph


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LINE else text[: _LONGEST_LINE - 3] + "..."


def mermaid(ruleset: RuleSet, fallbacks: bool = True) -> str:
    def label(*lines: str) -> str:
        escaped = (_MERMAID_SIGNS.sub(lambda m: f"#{ord(m[0])};", _shortened(t)) for t in lines)
        return '"' + "<br>".join(escaped) + '"'

    graph = graph_of(ruleset, fallbacks)
    nodes = (
        f"n{at}([{label(*node.lines)}])" if node.rule else f"n{at}[{label(*node.lines)}]"
        for at, node in enumerate(graph.nodes)
    )
    edges = (f"n{start} -->|{label(text)}| n{end}" for start, text, end in graph.edges)
    return "\n  ".join(["flowchart LR", *nodes, *edges])


def dot(ruleset: RuleSet, fallbacks: bool = True) -> str:
    def label(*lines: str) -> str:
        escaped = (re.sub(r'[\\"]', r"\\\g<0>", _shortened(line)) for line in lines)
        return 'label="' + r"\n".join(escaped).replace("&", "&amp;") + '"'

    graph = graph_of(ruleset, fallbacks)
    answer_style = ', style="rounded,filled", fillcolor="#e8eef7"'
    nodes = (
        f"n{at} [{label(*node.lines)}{answer_style if node.rule else ''}];"
        for at, node in enumerate(graph.nodes)
    )
    edges = (f"n{start} -> n{end} [{label(text)}];" for start, text, end in graph.edges)
    fonts = 'node [shape=box, fontname="Helvetica"];', 'edge [fontname="Helvetica"];'
    return "\n  ".join(["digraph rules {", "rankdir=LR;", *fonts, *nodes, *edges]) + "\n}"
