# The default network, for a few thousand gold posts.
name: default
languages: [en]
posts:
  retokenize: true
words:
  dim: 128
  vocabulary: 85000
  min_count: 5
  buckets: 16384
  dropout: 0.3
network:
  units: 128
  width: 3
  dilations: [1, 1, 2, 4]
  activation: relu
  residual: true
  dropout: 0.3
  output: crf
augment:
  lower: 0.15
  upper: 0.05
  title: 0.03
  swap_name: 0.2
  unseen: 0.5
  unknown: 0.1
training:
  rate: 0.002
  weight_decay: 0.05
  schedule: linear
  batch_tokens: 512
  epochs: 16
  patience: 8
  bfloat16: true
  calibrate: true
