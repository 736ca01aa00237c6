"""The mathematics: arrays in, arrays out. Nothing here knows a table, a DataFrame or Snakemake."""
