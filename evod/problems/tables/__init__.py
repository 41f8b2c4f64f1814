"""Users' tables: reading them, making patterns of them, scoring and predicting."""
