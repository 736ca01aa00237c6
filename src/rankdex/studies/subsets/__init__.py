"""The `subsets` study: Wang's rule Δ* against the usual criteria."""
