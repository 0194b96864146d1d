# The six weight vectors alone, on 45 MB of text in four languages. Each book is a topic.
#   snakemake --cores 2 --configfile workflow/studies/bible-sweep.yaml --config data=FOLDER
results: results/studies/bible-sweep
corpora:
  bible:
    - path: "{data}/bible_indic/{lang}.jsonl.gz"
      credit: Free Bibles India, Bridge Connectivity Solutions (CC BY-SA 4.0)
      columns: {topic: book}
      languages: [bn, hi, te, mr]
fairness:
  corpus: bible
  languages: [bn, hi, te, mr]
  weights: [[1, 1, 1, 1], [1, 2, 4, 3], [1, 2, 6, 4], [1, 3, 8, 5], [1, 3, 10, 6], [1, 4, 12, 8]]
  tokenizers: [generalist_same_design]
