"""Which rows are sealed, and the folds of the rest.

`ties` finds what ties rows together: a key (`keys`), time or the file's order (`clocks`, `order`),
or clusters (`clusters`), by the statistics of `evidence`. `partition` keeps tied rows together.
"""
