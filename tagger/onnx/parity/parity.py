"""Compare tweetner's tags with PyTorch's on the same words.

    tweetner tag --model EXPORTED --tokens POSTS | python parity.py MODEL

MODEL is the Hugging Face name or folder that EXPORTED came from. Exits 1 below 99.9% agreement.
"""

import json
import sys
from itertools import groupby

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

REQUIRED = 0.999
BATCH = 32


def iob2(tags: list[str]) -> list[str]:
    """Open with B each entity that opens with I, as conlleval reads it and tweetner prints it."""
    before = ["O", *tags]
    return ["B" + t[1:] if t[0] == "I" and t[1:] != b[1:] else t for b, t in zip(before, tags, strict=False)]


def predict(name: str, posts: list[list[str]]) -> list[list[str]]:
    """Tag each word by its first piece, in float32 and without padding."""
    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    model = AutoModelForTokenClassification.from_pretrained(name, dtype=torch.float32).eval()
    encoded = tokenizer(posts, is_split_into_words=True)
    ids: list[list[int]] = encoded["input_ids"]
    tags = [["O"] * len(words) for words in posts]
    by_length = sorted(range(len(posts)), key=lambda i: len(ids[i]))
    for _, group in groupby(by_length, key=lambda i: len(ids[i])):
        same = list(group)
        for batch in (same[at : at + BATCH] for at in range(0, len(same), BATCH)):
            with torch.inference_mode():
                best = model(torch.tensor([ids[i] for i in batch])).logits.argmax(-1).tolist()
            for i, labels in zip(batch, best, strict=True):
                for word, label in reversed(list(zip(encoded.word_ids(i), labels, strict=True))):
                    if word is not None:
                        tags[i][word] = model.config.id2label[label]
    return [iob2(post) for post in tags]


def main() -> int:
    (name,) = sys.argv[1:]
    posts = [tokens for line in sys.stdin if (tokens := json.loads(line).get("tokens"))]
    if not posts:
        sys.exit("no tokens on stdin; run tweetner tag with --tokens")
    ours = [token["tag"] for post in posts for token in post]
    theirs = [tag for post in predict(name, [[token["text"] for token in post] for post in posts]) for tag in post]
    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    named = sum(tag != "O" for tag in theirs)
    print(f"{len(posts)} posts, {len(ours)} tokens ({named} in entities): {same} agree, {same / len(ours):.3%}")
    return int(same < REQUIRED * len(ours))


if __name__ == "__main__":
    sys.exit(main())
