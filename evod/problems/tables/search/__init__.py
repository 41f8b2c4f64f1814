"""The search on a table: breeding by surgery on trained weights, and cross-validation."""
