title: "Godin et al. 2015, Table 2: activation and dropout"
recipe: godin2015-adam
train: [data/wnut15/train, data/wnut15/dev]
dev: data/wnut15/dev_2015
vectors: data/raw-w1.bin
set: {training.measure: accuracy}
choose: accuracy
grid:
  network.activation: [tanh, leaky_relu]
  network.dropout: [0, 0.5]
