"""From pairs of a map and a mask to a result."""
