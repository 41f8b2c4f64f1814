"""`evod ui`: the views as a live web page, which only reads."""
