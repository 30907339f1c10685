"""Write the CC0 vectors inside spaCy's en_core_web_lg as binary word2vec, commonest word first.

Usage: python export.py OUT.bin
"""

import argparse
from pathlib import Path

import numpy as np
import spacy

WORDS = 400_000


def main() -> None:
    """Export the commonest spellings with their vectors."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the word2vec file to write")
    out: Path = parser.parse_args().out

    vocab = spacy.load("en_core_web_lg").vocab
    table = np.asarray(vocab.vectors.data, dtype="<f4")
    # The keys are in order of frequency. Casings of one word share a row, but each keeps its own place,
    # which tells the trainer how the word is usually written.
    spellings = ((row, vocab.strings[key]) for key, row in vocab.vectors.key2row.items())
    words = [(row, word) for row, word in spellings if word.split() == [word]][:WORDS]

    with out.open("wb") as file:
        file.write(f"{len(words)} {table.shape[1]}\n".encode())
        for row, word in words:
            file.write(word.encode() + b" " + table[row].tobytes() + b"\n")


if __name__ == "__main__":
    main()
