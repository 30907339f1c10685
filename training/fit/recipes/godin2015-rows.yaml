# The network of Godin et al. 2015 on better word rows: each is the word's projected vector plus what the
# default recipe learns from its casings, its spelling and its cluster.
extends: godin2015-adam
name: godin2015-rows
words:
  dim: 128
  min_count: 5
  buckets: 16384
  dropout: 0.3
network:
  dropout: 0.3
augment:
  lower: 0.05
  swap_name: 0.2
  unseen: 0.5
  unknown: 0.1
training:
  rate: 0.002
  weight_decay: 0.05
  schedule: linear
  batch_tokens: 512
  epochs: 16
  patience: 0
  calibrate: true
