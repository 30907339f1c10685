"""Write tiny/, a BERT of random weights as teacher.py exports one: PYTHONPATH=.. python tiny.py."""

import argparse
import tempfile
from pathlib import Path

import teacher
import torch
import transformers

torch.manual_seed(1)
config = transformers.BertConfig(
    vocab_size=100,
    hidden_size=64,
    intermediate_size=64,
    num_hidden_layers=2,
    num_attention_heads=2,
    max_position_embeddings=32,
    num_labels=3,
    initializer_range=0.15,  # large enough that attention matters
)
tokenizer = transformers.BertTokenizer({name: i for i, name in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"])})
with tempfile.TemporaryDirectory() as base:
    model = transformers.BertForTokenClassification(config)
    for weights in model.parameters():
        if weights.dim() == 1:  # or the export would share the equal biases, as it does in no trained model
            weights.data += 0.1 * torch.randn_like(weights)
    model.save_pretrained(base)
    teacher.export(argparse.Namespace(base=base, out=Path("tiny")), tokenizer)
Path("tiny/tokenizer_config.json").unlink()
