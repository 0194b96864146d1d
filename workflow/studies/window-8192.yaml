# All 22 alignments at a cutoff that 24 MB of English can support.
#   snakemake --cores 2 --configfile workflow/studies/window-8192.yaml --config data=FOLDER
results: results/studies/window-8192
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
  segmenter: morfessor
  gold: "{data}/sigmorphon2022/eng.word.test.gold.tsv.gz"
