#!/bin/sh
# Runs a sweep as a Slurm job array, one part to a task. A task that is requeued resumes where it was.
#
#   sbatch --wait --array=1-4 sweep.slurm sweep.json 4
#   sbatch --wait --array=3 sweep.slurm sweep.json 4      # only part 3 of the 4, once more
#   shardscape sweep --merge part-*.csv -o sweep.csv
#
# Without the number of parts, the array must have them all.
#
#SBATCH --job-name=shardscape-sweep
#SBATCH --requeue

exec shardscape sweep "$1" --shard "$SLURM_ARRAY_TASK_ID/${2:-$SLURM_ARRAY_TASK_COUNT}" \
    --threads "${SLURM_CPUS_PER_TASK:-1}" -o "part-$SLURM_ARRAY_TASK_ID.csv"
