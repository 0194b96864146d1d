#!/usr/bin/env bash
# Start a one-node SLURM on loopback, run a study through the slurm profile with kills and restarts, and compare it
# with a local run. The study is a tiny one with every section. The argument `window` keeps only that section, and
# `default` takes the default study.
# It needs root, Debian's slurm-wlm and munge, `make test` beforehand, and the extra `slurm`.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
export PATH="$root/.venv/bin:$PATH"
work=$(mktemp -d)
trap 'kill $(jobs -p); wait; rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"

mkdir state spool
mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2> munge.log &

export SLURM_CONF="$work/slurm.conf"
cat > "$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=7200
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=main Nodes=node Default=YES State=UP
CONF
# The executor plugin drops SLURM_CONF from the environment, and without it the commands would look elsewhere.
mkdir bin
for command in sacct sacctmgr sbatch scancel scontrol sinfo squeue srun; do
    printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v "$command")" > "bin/$command"
    chmod +x "bin/$command"
done
PATH="$work/bin:$PATH"
timeout 20 sh -c 'until [ -S munge.socket ]; do sleep 0.2; done'
slurmctld -D > slurmctld.log 2>&1 &
slurmd -D -N node > slurmd.log 2>&1 &
timeout 60 sh -c 'until sinfo --noheader 2> /dev/null | grep -qw idle; do sleep 1; done' || { tail ./*.log; exit 1; }

for study in local cluster; do
    mergelab init "$study" > /dev/null
    if [ "${1:-}" = window ]; then
        PYTHONPATH="$root/tests:${PYTHONPATH:-}" python -c \
            "import pathlib, support; support.write_articles(pathlib.Path('$study'))"
        # More counterfactuals than the node has cores, so that some must queue.
        cat > "$study/config.yaml" <<CONFIG
corpora: {text: [{path: "articles/{lang}__{topic}.txt"}]}
split: none
window: {corpus: text, cutoff: 500, half_width: 80, counterfactual_size: 700, alignments: [10, 50, 90]}
CONFIG
    elif [ "${1:-}" != default ]; then
        PYTHONPATH="$root/tests:${PYTHONPATH:-}" python -c \
            "import pathlib, support; support.write_every_section(pathlib.Path('$study'))"
        echo "shards: 2" >> "$study/config.yaml"  # so that the rules for a corpus in pieces run too
    fi
done
(cd local && snakemake --cores 2 --quiet all)
cd cluster
# This SLURM has no accounting database for sacct to ask.
on_slurm=(snakemake --profile profiles/slurm --slurm-status-command squeue --max-threads 4 --slurm-keep-successful-logs
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2)
kill_when() {
    "${on_slurm[@]}" &
    timeout 1800 sh -c "until $1; do sleep 0.1; done"
    kill -9 $!
}
kill_when 'grep -rqs "started read_shard" results/logs'  # while the first jobs run
kill_when 'squeue --noheader --states PENDING --format %k | grep -q rule_train'  # while jobs are submitted, and queue
kill_when 'grep -rqs "started count_window" results/logs'  # while a group of jobs runs
timeout 3600 "${on_slurm[@]}"
cmp {../local,.}/results/findings.json
# A SLURM job's output names the log of each Snakemake job in it.
jobs_run=$(grep -r --only-matching "log: results/logs/[^ ]*" .snakemake/slurm_logs | sort -u | sed "s/.*log: //" | sort)
repeated=$(uniq -d <<< "$jobs_run")
if [ -n "$repeated" ]; then
    echo "These jobs ran twice: $repeated"
    squeue --states all --format "%i %T %M of %l %r %k"
    grep -rlF "$repeated" .snakemake/slurm_logs | xargs tail --lines 60
    exit 1
fi
echo "SLURM ran $(wc -l <<< "$jobs_run") jobs, none twice, and the findings equal those of a local run."
