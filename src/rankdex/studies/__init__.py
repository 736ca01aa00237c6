"""The simulation studies: their settings, their graphs of steps and their reports."""
