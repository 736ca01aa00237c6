"""The page of the `paper` study."""
