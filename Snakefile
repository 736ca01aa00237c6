"""rankdex: `snakemake --cores 2` runs the analyses in config.yaml; `paper`, `subsets` and `stress` are the studies.

The key in an output's path is a hash of all that decides the output: its inputs, settings, code and libraries. Given a
key, `plan` says which outputs of the earlier stages a job reads. A job's settings, and any long list of its inputs,
reach its script in a file, so that no text of a user's meets a shell.
"""

from rankdex.pipeline.stages import KEY_PATTERN, REPORT_FILES, STUDY_FILES
from rankdex.workflow import Plan

plan = Plan(workflow, config)


wildcard_constraints:
    key=KEY_PATTERN,


rule all:
    default_target: True
    input:
        plan.reports(),


rule paper:
    input:
        plan.reports("paper"),


rule subsets:
    input:
        plan.reports("subsets"),


rule stress:
    input:
        plan.reports("stress"),


include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/study.smk"


onerror:
    plan.explain_failure()
