"""How the prediction moves when one column changes, with 95% intervals that allow for the selection."""
