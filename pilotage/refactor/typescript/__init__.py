"""Refactorings of TypeScript and JavaScript."""
