"""Who may let something happen: gates, their answers, and policies."""
