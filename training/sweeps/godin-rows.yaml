title: "Godin et al. 2015: the paper's network on better word rows"
recipe: godin2015-rows
train: [data/wnut15/train, data/wnut15/dev]
dev: data/wnut15/dev_2015
test: data/wnut15/test
vectors: data/cc0.bin
clusters: data/words/clusters.tsv.gz
seeds: [1, 2, 3]
grid:
  posts.untyped: [false, true]
choose_per: posts.untyped
