"""All of the SQL. The database is the whole state of a run."""
