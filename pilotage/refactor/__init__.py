"""Refactorings that prove or report.

A place is edited only if imports, scopes or types tie it to the symbol. Any other place that may be affected is a
leftover. Each refactoring works on a Draft of the tree, and comes to one Change and a Report.
"""
