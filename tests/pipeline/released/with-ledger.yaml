# The study whose text and results, as commit 0bcd208 left them, are in with-ledger.tar.xz.
# The archive also has `shards/`, from: mergelab encode results/tokenizers/base articles/en__t*.txt --out shards
corpora:
  text: [{path: "articles/{lang}__{topic}.txt"}]
tokenizers:
  base: {corpus: text, vocab_size: 400, special_tokens: {bos: <s>, eos: </s>}}
fairness: {corpus: text, languages: [en, hi], vocab_size: 400, weights: [[1, 2]], tokenizers: [balanced, parity_aware]}
window: {corpus: text, cutoff: 500, half_width: 80, counterfactual_size: 700, alignments: [0], inverted: [false]}
sentencepiece: {corpus: text, vocab_size: 400}
compare:
  corpus: text
  tokenizers: [base]
  lm: {seeds: 1, steps: 2, model: {layers: 1, width: 16, heads: 2, context: 16, batch_size: 64}}
