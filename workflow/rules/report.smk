use rule ingest as aggregate with:
    output:
        directory("data/cache/aggregate/{key}"),
    log:
        "data/logs/aggregate/{key}.log",


use rule ingest as report with:
    output:
        directory("data/cache/report/{key}"),
    log:
        "data/logs/report/{key}.log",
