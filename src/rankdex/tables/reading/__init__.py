"""From the bytes of a file to typed columns: one module for each format, and one for each kind of cell."""
