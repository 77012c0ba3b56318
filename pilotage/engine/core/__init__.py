"""State, fold and decide. Nothing here has an effect."""
