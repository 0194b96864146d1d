from itertools import accumulate

import numpy as np

from mergelab.corpus.store.joined import JoinedText


def joined(*topics):
    """Each topic is a document, or a list of them."""
    topics = [[topic] if isinstance(topic, str) else topic for topic in topics]
    documents = [document.encode() for topic in topics for document in topic]
    starts = list(accumulate((len(document) + 1 for document in documents), initial=0))
    topic_starts = [starts[number] for number in accumulate(map(len, topics), initial=0)]
    topic_starts[-1] -= 1
    names = [f"t{number}" for number in range(len(topics))]
    return JoinedText(b"\n".join(documents), names, topic_starts, np.array([*starts[:-1], starts[-1] - 1]))
