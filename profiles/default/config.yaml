# Snakemake reads this by itself, on a workstation and on a cluster.
nolock: true            # rankdex holds a lock that the system frees, so a killed run needs no --unlock
ignore-incomplete: true # an output appears whole or not at all, and is checked before it is used
rerun-triggers: mtime   # the other triggers would only rerun outputs that their keys show to be current
drop-metadata: true
scheduler: greedy
