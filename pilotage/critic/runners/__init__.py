"""Adapters for test runners, linters and compilers. Each reads one runner's own report into records."""
