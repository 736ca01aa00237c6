"""Simulated tables: designs, models and how a fitted direction is scored."""
