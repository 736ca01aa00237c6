wildcard_constraints:
    key="[0-9a-f]{24}",


# Every other stage inherits this rule. The key in an output's path covers all that decides the output.
rule ingest:
    input:
        lambda wildcards: driver.job(wildcards).inputs,
    output:
        "data/cache/ingest/{key}.parquet",
    log:
        "data/logs/ingest/{key}.log",
    params:
        command=driver.command,
    threads: lambda wildcards: driver.job(wildcards).needs.threads
    resources:
        mem_mb=lambda wildcards, attempt: driver.job(wildcards).needs.memory(attempt),
        runtime=lambda wildcards, attempt: driver.job(wildcards).needs.minutes(attempt),
    group:
        lambda wildcards: driver.job(wildcards).needs.group
    shell:
        "NUMBA_NUM_THREADS={threads} {params.command:q} --threads {threads} > {log:q} 2>&1"


use rule ingest as standardise with:
    output:
        "data/cache/standardise/{key}.arrow",
    log:
        "data/logs/standardise/{key}.log",
