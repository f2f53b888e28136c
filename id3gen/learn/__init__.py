"""From counts of labels to a tree, and from a tree to rules."""
