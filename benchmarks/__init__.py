"""Measurements of evod beside its peers. Each part prints a Markdown table."""
