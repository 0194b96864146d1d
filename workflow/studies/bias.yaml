# The causal estimate of tokenisation bias on 24 MB of English, with the direct check.
#   snakemake --cores 2 --configfile workflow/studies/bias.yaml --config data=FOLDER
# Its six models take minutes on a GPU, and many hours on two cores. For a first look, set `seeds: 1` and `max_steps: 2000`.
results: results/studies/bias
corpora:
  english:
    - path: "{data}/wiki_en/articles.jsonl.gz"
      credit: Wikipedia contributors (CC BY-SA 3.0)
      lang: en
      columns: {topic: title}
    - path: "{data}/books_en/sections.jsonl.gz"
      credit: Standard Ebooks (public domain)
      lang: en
      columns: {topic: [book, section]}
window:
  corpus: english
  cutoff: 8192
  half_width: 1000
  alignments: [0]  # plain BPE alone
  inverted: [false]
bias:
  tokenizers: [m000]
  model: {layers: 2, width: 128, heads: 2, context: 128, batch_size: 16}
  seeds: 3
  max_steps: 40000  # without `steps`, training ends when the validation loss levels off
  evaluations: 4
  direct_check: true  # a second model for each seed, which doubles the time
