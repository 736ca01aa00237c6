"""Other published estimators of a single index, for comparison."""
