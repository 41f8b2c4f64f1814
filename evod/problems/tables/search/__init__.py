"""The search on a table: a teacher, and networks that are grown, trained and pruned."""
