"""rankdex: `snakemake --cores 2` runs the analyses in config.yaml; `paper`, `subsets` and `stress` are the studies."""

from rankdex.pipeline.driver import Driver

driver = Driver(workflow)


include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/study.smk"
include: "workflow/rules/report.smk"


# A target has a command but no output, so it always runs, and the report is published even if every stage is reused.
rule all:
    default_target: True
    localrule: True
    input:
        driver.goals(),
    shell:
        "true"


use rule all as paper with:
    default_target: False
    input:
        driver.goals("paper"),


use rule paper as subsets with:
    input:
        driver.goals("subsets"),


use rule paper as stress with:
    input:
        driver.goals("stress"),


onstart:
    driver.start()


onsuccess:
    driver.succeed()


onerror:
    driver.fail()
