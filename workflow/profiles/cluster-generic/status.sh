#!/bin/sh
# Prints running, success or failed for a job's id. Without it, Snakemake would wait for ever on a killed job.
case $(qstat -x -f "$1") in
    *"job_state = F"*"Exit_status = 0"*) echo success ;;
    *"job_state = F"*) echo failed ;;
    *) echo running ;;
esac
