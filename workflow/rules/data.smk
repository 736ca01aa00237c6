rule ingest:
    """Read the stored file, and type its columns."""
    input:
        file=plan.stored_table,
    output:
        "data/cache/ingest/{key}.parquet",
    log:
        "data/logs/ingest/{key}.log",
    params:
        script=plan.script("scripts/ingest.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --file {input.file:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule standardise:
    """Give each column its role, and code the predictors as one matrix."""
    input:
        table=plan.output_of("ingest"),
        file=plan.stored_table,
    output:
        "data/cache/standardise/{key}.design",
    log:
        "data/logs/standardise/{key}.log",
    params:
        script=plan.script("scripts/standardise.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --table {input.table:q} --file {input.file:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"
