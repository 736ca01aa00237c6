"""How far to trust a fit: resampling, held-out error and warnings."""
