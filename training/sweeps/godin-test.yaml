title: "Godin et al. 2015: both subtasks"
recipe: godin2015-adam
train: [data/wnut15/train, data/wnut15/dev]
dev: data/wnut15/dev_2015
test: data/wnut15/test
vectors: data/cc0.bin
seeds: [1, 2, 3]
grid:
  posts.untyped: [false, true]
choose_per: posts.untyped
