"""The working tree: reading it, copying it, and catching what commands write to it."""
