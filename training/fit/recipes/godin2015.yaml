# Godin et al. 2015: five fixed word vectors, one hidden layer and a softmax.
name: godin2015
languages: [en]
network:
  units: 500
  width: 5
  dilations: [1]
  activation: leaky_relu
  border: true
  dropout: 0.5
  output: softmax
training:
  optimiser: sgd
  rate: 0.01
  momentum: 0.5
  batch_tokens: 20
  epochs: 60
  patience: 10
  measure: accuracy
