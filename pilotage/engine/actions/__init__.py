"""What a run does when it has effects."""
