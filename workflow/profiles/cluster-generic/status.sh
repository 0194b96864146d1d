#!/bin/sh
# Prints running, success or failed for a job's id. Without it, Snakemake would wait for ever on a killed job.
# By default PBS keeps no history, so `qstat -x` fails and a job that has ended is simply unknown. Such a job is called
# a success here: Snakemake then looks for its outputs, and mergelab checks that they are current.
case $(qstat -x -f "$1" 2> /dev/null || qstat -f "$1" 2>&1) in
    *"job_state = F"*"Exit_status = 0"*) echo success ;;
    *"job_state = F"*) echo failed ;;
    *"Unknown Job Id"* | *"Job has finished"*) echo success ;;
    *) echo running ;;  # also while the server does not answer
esac
