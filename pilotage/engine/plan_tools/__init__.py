"""The tools that plans call. `registry` lists them."""
