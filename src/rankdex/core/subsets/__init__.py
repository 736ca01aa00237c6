"""Exact best subsets under eight criteria, and by size."""
