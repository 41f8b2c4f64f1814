"""A model in whole numbers, for chips with no floating point."""
