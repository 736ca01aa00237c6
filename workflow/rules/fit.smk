# The first four fit a user's table, or each table in a study's batch.
rule rank_ols:
    """Least squares on the ranks."""
    input:
        design=plan.output_of("standardise", "generate"),
    output:
        "data/cache/rank_ols/{key}.json",
    log:
        "data/logs/rank_ols/{key}.log",
    params:
        script=plan.script("scripts/rank_ols.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --design {input.design:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule rank_l1:
    """The sparse l1 refit of the ranks."""
    input:
        design=plan.output_of("standardise", "generate"),
    output:
        "data/cache/rank_l1/{key}.json",
    log:
        "data/logs/rank_l1/{key}.log",
    params:
        script=plan.script("scripts/rank_l1.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --design {input.design:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule refine:
    """The model that the report describes. With validate it is the longest chain, so it starts first."""
    input:
        design=plan.output_of("standardise", "generate"),
    output:
        "data/cache/refine/{key}.json",
    log:
        "data/logs/refine/{key}.log",
    params:
        script=plan.script("scripts/refine.py"),
        settings=plan.settings,
    threads: plan.threads
    priority: 1
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --design {input.design:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule method:
    """A rival, or a method that the config names."""
    input:
        design=plan.output_of("standardise", "generate"),
    output:
        "data/cache/method/{key}.json",
    log:
        "data/logs/method/{key}.log",
    params:
        script=plan.script("scripts/method.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --design {input.design:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule criteria:
    """The best subsets under each criterion. A large search is done in parts, which a last job joins."""
    input:
        design=plan.output_of("standardise"),
        parts=plan.output_of("criteria"),
    output:
        "data/cache/criteria/{key}.json",
    log:
        "data/logs/criteria/{key}.log",
    params:
        script=plan.script("scripts/criteria.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --design {input.design:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule validate:
    """Refits, held-out error and warnings, in parts likewise."""
    input:
        design=plan.output_of("standardise"),
        index=plan.output_of("refine"),
        parts=plan.output_of("validate"),
    output:
        "data/cache/validate/{key}.json",
    log:
        "data/logs/validate/{key}.log",
    params:
        script=plan.script("scripts/validate.py"),
        settings=plan.settings,
    threads: plan.threads
    priority: 1
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --design {input.design:q} --index {input.index:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"
