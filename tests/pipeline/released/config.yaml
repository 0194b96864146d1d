# The study whose results, as release 0.1 left them, are in results.tar.xz. Its text is that of tests/support.py.
corpora:
  text: [{path: "articles/{lang}__{topic}.txt"}]
  ja: [{path: japanese.jsonl, lang: ja}]
fairness:
  corpus: text
  languages: [en, hi]
  vocab_size: 400
  weights: [[1, 2]]
  tokenizers: [generalist_same_design, parity_aware]
window: {corpus: text, cutoff: 500, half_width: 80, counterfactual_size: 700, alignments: [0], inverted: [false]}
sentencepiece: {corpus: text, vocab_size: 400}
efficiency: {corpus: text}
bias: {model: &model {layers: 1, width: 16, heads: 2, context: 16, batch_size: 64}, steps: 4, evaluations: 1}
ime:
  corpus: ja
  sentencepiece: {vocab_size: 350}
  model: *model
  epochs: 1
  benchmarks: {supplied: {candidates: export.json}}
