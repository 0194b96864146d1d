# Four training methods at one size, judged by small transformers on 24 MB of English. docs/compare.md has the results.
#   snakemake --cores 2 --configfile workflow/studies/compare.yaml --config data=FOLDER
# Its twelve models take minutes on a GPU and many hours on two cores. Remove `lm` for the quick measures alone.
results: results/studies/compare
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
split: {train: 0.85, validation: 0}
tokenizers:
  bpe: {corpus: english, method: bpe, design: multilingual, vocab_size: 8000}
  fewest: {corpus: english, method: fewest, design: multilingual, vocab_size: 8000}
  unigram: {corpus: english, method: unigram, design: multilingual, vocab_size: 8000}
  superword: {corpus: english, method: superword, design: multilingual, vocab_size: 8000}
compare:
  corpus: english
  tokenizers: [bpe, fewest, unigram, superword]
  lm:
    seeds: 3
    epochs: 3
    # The last two are as in the run that docs/compare.md reports. Leave them out for the gentler defaults.
    model: {layers: 4, width: 256, heads: 4, context: 256, batch_size: 16, learning_rate: 0.002, warmup: 0.05, layer_rate: 1}
