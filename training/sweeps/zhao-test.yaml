title: Zhao 2021, the paper's best settings and those that zhao-grid.yaml chooses
recipe: zhao2021
train: data/wnut17/wnut17train.conll
dev: data/wnut17/emerging.dev.conll
test: data/wnut17/emerging.test.annotated
upos: data/upos.model
seeds: [1, 2, 3]
grid:
  settings:
    paper: {}
    chosen: {posts.drop_empty: 0, training.outside_weight: 0.3}
choose_per: settings
