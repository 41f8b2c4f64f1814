"""The largest tables that evod takes."""

ROWS = 5_000_000
"""To search on. Prediction is limited by `CELLS` alone."""
COLUMNS = 5_000
CELLS = 100_000_000
"""Rows times the columns read, and rows times the network's inputs and outputs."""
CHARACTERS = 4_000_000_000
"""In a text file, once it is unzipped."""
ROW_CHARACTERS = 2_000_000
CLASSES = 1_000
CATEGORIES = 10_000
"""In one column."""
LEVELS = 100
"""The commonest categories of a column get an input each. The rest count as unseen."""
