title: "Godin et al. 2015: both subtasks, and the paper's optimiser beside Adam"
recipe: godin2015-adam
train: [data/wnut15/train, data/wnut15/dev]
dev: data/wnut15/dev_2015
test: data/wnut15/test
vectors: data/cc0.bin
seeds: [1, 2, 3]
grid:
  system:
    adam: {}
    adam-untyped: {posts.untyped: true}
    sgd: {recipe: godin2015}
choose_per: system
