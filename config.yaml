# `snakemake --cores 2` runs every analysis here. Only `table` and `response` are needed;
# the values below `drop` are the defaults, and docs/config.md explains them all.
analyses:
  cars:
    table: data/example/cars93.csv
    response: Price
    drop: [Min.Price, Max.Price]  # they give the price away
    keep: []                      # columns to force into the model
    seed: 0
    l1:
      c: auto                     # or a number of at least 1; the paper uses 1.6
      ties: average
      solver: homotopy            # or cvxpy, the slow reference
    subsets:
      response: scores            # or raw
      standardize: true
      max_candidates: null        # null: each criterion's own limit
      top: 5
    validation:
      resamples: null             # null: chosen from the table's size; 0 skips the resampling
    rivals: []                    # any of sir, mave, sparse_mave, separated_cv, naik_tsai


# `snakemake --cores 2 paper` (or subsets, stress). docs/studies.md explains every key.
studies:
  paper:
    replications: 1000
    seed: 0
    methods: {}                   # added to the paper's, as in {mine: my_method.py:fit}
    models: {}                    # likewise {cubic: my_model.py:cubic}
  subsets:
    replications: 10000
    sigmas: [0.1, 0.3, 1, 3, 10]
  stress:
    replications: 200
