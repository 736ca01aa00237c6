"""Rows that share part of their noise: finding them, and counting their evidence."""
