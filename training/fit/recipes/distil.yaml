# The embedded model: the default network on millions of model-labelled tokens.
extends: default
posts:
  drop_empty: 0.5
  gold_repeats: 3
words:
  vocabulary: 138000
  min_count: 8
  dropout: 0.05
network:
  dropout: 0.05
augment:
  lower: 0.08
  upper: 0.04
  title: 0.02
  swap_name: 0.1
  unseen: 0.3
  unknown: 0.08
training:
  rate: 0.002
  row_rate: 0.004
  weight_decay: 0.02
  batch_tokens: 1024
  epochs: 6
  patience: 0
