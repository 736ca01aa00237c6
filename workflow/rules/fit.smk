use rule ingest as rank_ols with:
    output:
        "data/cache/rank_ols/{key}.json",
    log:
        "data/logs/rank_ols/{key}.log",


use rule ingest as rank_l1 with:
    output:
        "data/cache/rank_l1/{key}.json",
    log:
        "data/logs/rank_l1/{key}.log",


# refine and validate are the longest chain, so they start first.
use rule ingest as refine with:
    output:
        "data/cache/refine/{key}.json",
    log:
        "data/logs/refine/{key}.log",
    priority: 1


use rule ingest as method with:
    output:
        "data/cache/method/{key}.json",
    log:
        "data/logs/method/{key}.log",


# The subset criteria. The name `subsets` belongs to the study.
use rule ingest as criteria with:
    output:
        "data/cache/criteria/{key}.json",
    log:
        "data/logs/criteria/{key}.log",


use rule ingest as validate with:
    output:
        "data/cache/validate/{key}.json",
    log:
        "data/logs/validate/{key}.log",
    priority: 1
