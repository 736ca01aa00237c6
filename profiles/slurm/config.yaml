# Copy this folder to add your site's slurm_account or slurm_partition under `default-resources`.
executor: slurm
jobs: 100
cores: 8          # the most that one job, or one group of small stages, asks of a node
retries: 2        # each attempt doubles the memory and the time
latency-wait: 60  # seconds for a file to appear on a shared file system
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
