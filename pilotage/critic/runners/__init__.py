"""Adapters, one a file. Each gets one runner's own report out of a check, and reads it into records."""
