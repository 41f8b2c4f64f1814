"""Files to keep: the report, and single pictures."""
