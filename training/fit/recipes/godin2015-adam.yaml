# The network of Godin et al. 2015, trained with Adam on larger batches and stopped on dev F1.
extends: godin2015
name: godin2015-adam
training:
  optimiser: adam
  rate: 0.001
  batch_tokens: 256
  epochs: 40
  patience: 8
  measure: f1
  bfloat16: true
