"""Which rows are sealed, and the folds of the rest.

`ties` finds what ties rows together: a key (`keys`), time or the file's order (`order`), or
clusters (`clusters`), by the statistics of `evidence`. `partition` then keeps tied rows together.
"""
