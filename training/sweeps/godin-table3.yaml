title: "Godin et al. 2015, Table 3: input window and hidden units"
recipe: godin2015-adam
train: [data/wnut15/train, data/wnut15/dev]
dev: data/wnut15/dev_2015
vectors: data/raw-w1.bin
set: {training.measure: accuracy}
choose: accuracy
grid:
  network.width: [3, 5]
  network.units: [300, 500, 1000]
