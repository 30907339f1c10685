title: "Godin et al. 2015, Table 1: the window of word2vec"
recipe: godin2015-adam
train: [data/wnut15/train, data/wnut15/dev]
dev: data/wnut15/dev_2015
set: {training.measure: accuracy}
choose: accuracy
grid:
  vectors: [data/raw-w1.bin, data/raw-w3.bin, data/raw-w5.bin]
