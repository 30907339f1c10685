# Universal parts of speech from CoNLL-U, for a BiLSTM's --upos.
extends: default
name: upos
posts:
  retokenize: false
words:
  vocabulary: 60000
  dropout: 0.15
network:
  dilations: [1, 1]
  dropout: 0.15
  output: softmax
augment:
  lower: 0.05
  upper: 0.02
  title: 0.01
  swap_name: 0
training:
  epochs: 8
  patience: 0
  measure: accuracy
  calibrate: false
