"""The text of one file: its lines, its format, and how two versions line up."""
