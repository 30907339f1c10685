"""Time the Hugging Face token-classification pipeline: huggingface_pipeline.py MODEL float32|bfloat16 POSTS POSTS_A_RUN."""

import sys
from functools import partial

import timing
import torch
import transformers

BATCH_SIZES = (2, 4, 8, 16)


def main() -> None:
    model, precision, path, posts_a_run = sys.argv[1:]
    torch.set_num_threads(1)
    ner = transformers.pipeline("token-classification", model=model, dtype=getattr(torch, precision), aggregation_strategy="first", device="cpu")
    posts = timing.posts_by_run(path, int(posts_a_run))
    posts[0] = posts[0][:32]

    def tag(batch_size: int, run: int) -> int:
        by_length = sorted(posts[run], key=lambda post: len(ner.tokenizer.tokenize(post)))  # so that batches need little padding
        return len(ner(by_length, batch_size=batch_size))

    timing.serve(f"transformers {transformers.__version__}", {f"sorted batches of {size}": partial(tag, size) for size in BATCH_SIZES})


if __name__ == "__main__":
    main()
