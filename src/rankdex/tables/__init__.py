"""From a file to a typed table, and from there to a design matrix with named groups of columns."""
