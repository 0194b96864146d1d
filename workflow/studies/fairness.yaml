# English, Hindi, Telugu and Marathi on NTREX and FLORES topics, with Wikipedia's "India" pages as the target.
#   snakemake --cores 2 --configfile workflow/studies/fairness.yaml --config data=FOLDER
results: results/studies/fairness
corpora:
  articles:
    - path: "{data}/ntrex128/newstest2019-*.{lang}.txt"
      credit: NTREX-128, Federmann, Kocmi and Xin 2022 (CC BY-SA 4.0)
      topics: "{data}/ntrex128/DOCUMENT_IDS.tsv"
      languages: {eng: en, hin: hi, tel: te, mar: mr}
    - path: "{data}/flores200/dev/{lang}.dev"
      credit: FLORES-200, NLLB Team et al. 2022 (CC BY-SA 4.0)
      topics: {path: "{data}/flores200/metadata_dev.tsv", column: URL}
      languages: &flores {eng_Latn: en, hin_Deva: hi, tel_Telu: te, mar_Deva: mr}
    - path: "{data}/flores200/devtest/{lang}.devtest"
      credit: FLORES-200, NLLB Team et al. 2022 (CC BY-SA 4.0)
      topics: {path: "{data}/flores200/metadata_devtest.tsv", column: URL}
      languages: *flores
  india_pages:
    - path: "{data}/wiki_india/corpus/{lang}.faithful.txt"
      credit: Wikipedia contributors (CC BY-SA 4.0)
      languages: [en, hi, te, mai]
split: {seed: 0, train: 0.6, validation: 0.2}
fairness:
  corpus: articles
  languages: [en, hi, te, mr]
  # Maithili has no training text. Marathi, in the same script, stands in for it.
  target: {corpus: india_pages, languages: [en, hi, te, mai]}
  vocab_size: 10000
  special_tokens: {eos: "<|endoftext|>"}
  weights: [[1, 1, 1, 1], [1, 2, 4, 3], [1, 2, 6, 4], [1, 3, 8, 5], [1, 3, 10, 6], [1, 4, 12, 8]]
  baselines: [cl100k_base, o200k_base]
