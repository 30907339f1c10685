# Zhao 2021, with all four switches on: learned rows for words and parts of speech, and a BiLSTM.
name: zhao2021
languages: [en]
posts:
  untyped: true
  drop_empty: 1
  merge_bi: true
words:
  dim: 128
  min_count: 1
network:
  kind: bilstm
  units: 50
  upos_dim: 16
  dropout: 0.5
  output: softmax
training:
  outside_weight: 0.2
  rate: 0.001
  batch_posts: 32
  epochs: 100
  patience: 5
