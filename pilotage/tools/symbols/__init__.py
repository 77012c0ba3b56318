"""Definitions and their uses, read from syntax trees."""
