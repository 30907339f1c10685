"""Trains gensim's word2vec on tokenised posts, loads tweetner's vectors, and reports as JSON."""

import json
import sys
import time

from gensim.models import KeyedVectors, Word2Vec  # type: ignore[import-untyped]


def main() -> None:
    tokens, ours, out = sys.argv[1:4]
    dim, window, passes = (int(argument) for argument in sys.argv[4:])
    model = Word2Vec(sg=1, negative=5, sample=0.001, min_count=5, vector_size=dim, window=window, workers=1)
    began = time.process_time()
    model.build_vocab(corpus_file=tokens)
    counted = time.process_time()
    # corpus_file is gensim's fastest input: no Python runs during a pass.
    model.train(corpus_file=tokens, total_words=model.corpus_total_words, epochs=passes)
    trained = time.process_time()
    model.wv.save_word2vec_format(out, binary=True)

    loaded = KeyedVectors.load_word2vec_format(ours, binary=True)
    report = {
        "counting": counted - began,
        "training": trained - counted,
        "words": len(model.wv),
        "loaded": len(loaded),
        "shared": len(set(loaded.index_to_key) & set(model.wv.index_to_key)),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
