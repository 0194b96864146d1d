# 32,000 unigram pieces for twelve languages, and their efficiency table on FLORES.
#   snakemake --cores 2 --configfile workflow/studies/sentencepiece-unigram.yaml --config data=FOLDER
results: results/studies/sentencepiece-unigram
corpora:
  twelve:  # a book, story or article is one topic in all languages
    - path: "{data}/bible_indic/{lang}.jsonl.gz"
      credit: Free Bibles India, Bridge Connectivity Solutions (CC BY-SA 4.0)
      columns: {topic: book}
    - path: "{data}/storyweaver/{lang}.jsonl.gz"
      credit: StoryWeaver, Pratham Books (CC BY 4.0)
      columns: {topic: id}
    - path: "{data}/wiki_en/articles.jsonl.gz"
      credit: Wikipedia contributors (CC BY-SA 3.0)
      lang: en
      columns: {topic: title}
  flores:
    - path: "{data}/flores200/devtest/{lang}.devtest"
      credit: FLORES-200, NLLB Team et al. 2022 (CC BY-SA 4.0)
      topics: {path: "{data}/flores200/metadata_devtest.tsv", column: URL}
      languages:
        {hin_Deva: hi, ben_Beng: bn, tam_Taml: ta, tel_Telu: te, mar_Deva: mr, guj_Gujr: gu,
         kan_Knda: kn, mal_Mlym: ml, pan_Guru: pa, ory_Orya: or, asm_Beng: as, eng_Latn: en}
sentencepiece:
  corpus: twelve
  split: {train: 0.9, validation: 0}  # the other tenth is for the round-trip check
  model_type: unigram
  vocab_size: 32000
efficiency:
  corpus: flores  # no model has seen it, so all of it is measured
  tokenizers: [sentencepiece]
