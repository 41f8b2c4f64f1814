"""The experiments behind docs/papers.md. Each part has a `report` that gives its tables."""
