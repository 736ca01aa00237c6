"""What Snakemake runs: keyed steps, their plans, and the frame of a stage script."""
