"""From a file or a data frame to columns of values.

`sources` opens a table as a `raw.RawTable`, whose cells are still text. `inference` settles how
each column is spelt, as a `ColumnDescription`, and `columns` parses the cells by that alone.
"""
