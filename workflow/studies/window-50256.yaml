# All 22 alignments at the cutoff of GPT-2. The findings say that 24 MB of English is too little for it.
#   snakemake --cores 2 --configfile workflow/studies/window-50256.yaml --config data=FOLDER
results: results/studies/window-50256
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
  cutoff: 50256
  half_width: 5000
  segmenter: morfessor
  gold: "{data}/sigmorphon2022/eng.word.test.gold.tsv.gz"
