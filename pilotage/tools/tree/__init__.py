"""The working tree, as commands change it."""
