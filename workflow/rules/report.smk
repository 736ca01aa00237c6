rule aggregate:
    """Gather the results into the summary, the tables and the saved model."""
    input:
        design=plan.output_of("standardise"),
        rank_ols=plan.output_of("rank_ols"),
        rank_l1=plan.output_of("rank_l1"),
        index=plan.output_of("refine"),
        criteria=plan.output_of("criteria"),
        validation=plan.output_of("validate"),
        rivals=plan.output_of("method"),
    output:
        directory("data/cache/aggregate/{key}"),
    log:
        "data/logs/aggregate/{key}.log",
    params:
        script=plan.script("scripts/aggregate.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --design {input.design:q} --rank-ols {input.rank_ols:q} "
        "--rank-l1 {input.rank_l1:q} --index {input.index:q} "
        "--criteria {input.criteria:q} --validation {input.validation:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule report:
    """Draw the page."""
    input:
        results=plan.output_of("aggregate"),
    output:
        directory("data/cache/report/{key}"),
    log:
        "data/logs/report/{key}.log",
    params:
        script=plan.script("scripts/report.py"),
        settings=plan.settings,
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    group:
        plan.group
    shell:
        "{params.script:q} --results {input.results:q} "
        "--output {output} --threads {threads} @{params.settings} &> {log}"


rule publish:
    """Show the report in reports/NAME/, keep a copy and record the run. `rankdex run` does this by itself."""
    input:
        report=plan.output_of("report"),
    output:
        # `update` stops Snakemake from deleting a file that the user has edited.
        [update(f"reports/{{name}}/{file}") for file in REPORT_FILES],
    wildcard_constraints:
        name="(?!study-(?:paper|subsets|stress)/)[^/]+",
    params:
        script=plan.script("scripts/publish.py"),
        plan=plan.settings,
    localrule: True
    shell:
        "{params.script:q} --report {input.report} --plan {params.plan}"


use rule publish as publish_by_key with:
    # For an analysis with braces in its name, which Snakemake cannot have in a path.
    output:
        temp(touch("data/cache/publish/{key}.done")),
