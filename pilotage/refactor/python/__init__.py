"""Refactorings of Python, on scopes and imports worked out from the syntax tree."""
