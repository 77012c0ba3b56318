"""Making a series of commits out of one change's units."""
