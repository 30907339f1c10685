"""Time spaCy's entity recogniser alone: spacy_tag.py RUNS MODEL POSTS."""

import sys
from functools import partial

import spacy
import timing
from spacy.language import Language

BATCH_SIZES = (32, 128, 512)


def load(model: str) -> Language:
    # The recogniser has an encoder of its own, so nothing else is needed.
    return spacy.load(model, exclude=["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"])


def main() -> None:
    nlp, posts = load(sys.argv[2]), timing.posts_by_run(sys.argv[3])
    posts[0] = posts[0][: max(BATCH_SIZES)]

    def tag(batch_size: int, run: int) -> int:
        return len([doc.ents for doc in nlp.pipe(posts[run], batch_size=batch_size)])

    timing.report(f"version {spacy.__version__}", {f"batches of {size}": partial(tag, size) for size in BATCH_SIZES})


if __name__ == "__main__":
    main()
