"""Learning a fixed set of patterns, as in the two papers."""
