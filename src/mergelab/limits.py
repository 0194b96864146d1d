"""The largest inputs that mergelab takes. docs/limits.md gives the reasons."""

MAX_PRETOKEN_BYTES = 32 << 20
MAX_LINE_BYTES = 256 << 20
MAX_TYPES = 200_000_000
MAX_SYMBOLS = 700_000_000  # in all types together: the trainer's indexes are 32-bit, and it lists three for each symbol
MAX_WEIGHTED_SYMBOLS = 1 << 62  # every pair's weight must fit in 64 bits
MAX_VOCAB_SIZE = 16_000_000
MAX_TOKEN_BYTES = 65_535  # as tokenizer.json spells it: tokenizers 1.x loads no longer token
MAX_SEGMENTED_BYTES = 255  # a longer word is trained on without a segmentation
MAX_UNIGRAM_WEIGHT = 100
MAX_SHUFFLED_TOPICS = 40_000_000  # their names are sorted in memory. A split by hash has no limit
MAX_LANGUAGES = 500  # in the files of one command, which holds a file open for each
MAX_PATTERN_STEPS = 5_000  # of a compiled pattern: about one for each character or class, and two for each option
MAX_PATTERN_REPEATS = 1_000  # in a count such as {1,3}
MAX_PATTERN_DEPTH = 20  # of groups in groups
MAX_BOUND_EDGES = 400_000_000  # in the lattices of a bound, which take 26 bytes each
MAX_BOUND_BYTES = 1 << 42  # a bound's costs are whole numbers of 64 bits, with 20 for the fractions of a token
