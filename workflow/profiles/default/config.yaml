# Snakemake applies this profile by itself, under any other that you name with --profile.

# Redo what a killed run left half done.
rerun-incomplete: true
# Snakemake's lock files outlive a killed run. mergelab locks the results folder itself, for as long as it lives.
nolock: true
# The other scheduler starts a solver whenever a job ends, which costs more than it saves on jobs this short.
scheduler: greedy
