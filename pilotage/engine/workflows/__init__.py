"""Workflows: reading their files, and going through their stages."""
