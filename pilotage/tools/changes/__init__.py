"""Changes: making, showing, combining and writing them."""
