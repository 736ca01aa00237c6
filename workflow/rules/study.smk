use rule ingest as generate with:
    output:
        "data/cache/generate/{key}.parquet",
    log:
        "data/logs/generate/{key}.log",


use rule ingest as tally with:
    output:
        "data/cache/tally/{key}.json",
    log:
        "data/logs/tally/{key}.log",


use rule ingest as claim with:
    output:
        "data/cache/claim/{key}.json",
    log:
        "data/logs/claim/{key}.log",


use rule ingest as paper_report with:
    output:
        directory("data/cache/paper_report/{key}"),
    log:
        "data/logs/paper_report/{key}.log",


use rule ingest as stress_report with:
    output:
        directory("data/cache/stress_report/{key}"),
    log:
        "data/logs/stress_report/{key}.log",


use rule ingest as subset_draws with:
    output:
        "data/cache/subset_draws/{key}.json",
    log:
        "data/logs/subset_draws/{key}.log",


use rule ingest as subsets_report with:
    output:
        directory("data/cache/subsets_report/{key}"),
    log:
        "data/logs/subsets_report/{key}.log",
