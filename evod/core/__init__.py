"""Plain values that the layers above pass to each other. No I/O happens here."""
