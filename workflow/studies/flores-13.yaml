# English and twelve Indic languages on the topics of FLORES.
#   snakemake --cores 2 --configfile workflow/studies/flores-13.yaml --config data=FOLDER
results: results/studies/flores-13
corpora:
  flores:
    - path: "{data}/flores200/dev/{lang}.dev"
      credit: FLORES-200, NLLB Team et al. 2022 (CC BY-SA 4.0)
      topics: {path: "{data}/flores200/metadata_dev.tsv", column: URL}
      languages: &codes
        {eng_Latn: en, hin_Deva: hi, ben_Beng: bn, tam_Taml: ta, tel_Telu: te, mar_Deva: mr, guj_Gujr: gu,
         kan_Knda: kn, mal_Mlym: ml, pan_Guru: pa, ory_Orya: or, asm_Beng: as, mai_Deva: mai}
    - path: "{data}/flores200/devtest/{lang}.devtest"
      credit: FLORES-200, NLLB Team et al. 2022 (CC BY-SA 4.0)
      topics: {path: "{data}/flores200/metadata_devtest.tsv", column: URL}
      languages: *codes
fairness:
  corpus: flores
  languages: [en, hi, bn, ta, te, mr, gu, kn, ml, pa, or, as, mai]
  vocab_size: 16000
  special_tokens: {eos: "<|endoftext|>"}
  baselines: [cl100k_base, o200k_base, "hf:FacebookAI/xlm-roberta-base"]
