"""Exact refactorings. Each works on a Draft of the tree, and comes to one Change and a report."""
