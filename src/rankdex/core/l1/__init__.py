"""The exact lasso path, and the points on it that the rank method asks for."""
