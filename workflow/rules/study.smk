rule generate:
    """Draw a batch of simulated tables, for the rules in fit.smk."""
    output:
        "data/cache/generate/{key}.design",
    log:
        "data/logs/generate/{key}.log",
    params:
        script=plan.script("scripts/generate.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule tally:
    """Score every fit against the truth."""
    input:
        designs=plan.output_of("generate"),
        fits=plan.output_of("rank_ols", "rank_l1", "refine", "method"),
    output:
        "data/cache/tally/{key}.json",
    log:
        "data/logs/tally/{key}.log",
    params:
        script=plan.script("scripts/tally.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule claim:
    """Measure one of the paper's other claims on a batch of replications."""
    output:
        "data/cache/claim/{key}.json",
    log:
        "data/logs/claim/{key}.log",
    params:
        script=plan.script("scripts/claim.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule paper_report:
    """The paper study's page and metrics."""
    input:
        tally=plan.output_of("tally"),
        claims=plan.output_of("claim"),
    output:
        directory("data/cache/paper_report/{key}"),
    log:
        "data/logs/paper_report/{key}.log",
    params:
        script=plan.script("scripts/paper_report.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --tally {input.tally:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule stress_report:
    """The stress study's page and metrics."""
    input:
        tally=plan.output_of("tally"),
    output:
        directory("data/cache/stress_report/{key}"),
    log:
        "data/logs/stress_report/{key}.log",
    params:
        script=plan.script("scripts/stress_report.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --tally {input.tally:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule subset_draws:
    """Measure the subset rules on a batch of draws."""
    output:
        "data/cache/subset_draws/{key}.json",
    log:
        "data/logs/subset_draws/{key}.log",
    params:
        script=plan.script("scripts/subset_draws.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule subsets_report:
    """The subsets study's page and metrics."""
    input:
        batches=plan.output_of("subset_draws"),
    output:
        directory("data/cache/subsets_report/{key}"),
    log:
        "data/logs/subsets_report/{key}.log",
    params:
        script=plan.script("scripts/subsets_report.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule publish_study:
    """Show a study's report in reports/study-NAME/."""
    input:
        report=plan.output_of("paper_report", "subsets_report", "stress_report"),
    output:
        [update(f"reports/{{name}}/{file}") for file in STUDY_FILES],
    wildcard_constraints:
        name="study-(?:paper|subsets|stress)",
    params:
        script=plan.script("scripts/publish.py"),
        plan=plan.settings,
    localrule: True
    shell:
        "{params.script:q} --report {input.report} --plan {params.plan}"
