title: Zhao 2021, untyped W-NUT 2017
recipe: zhao2021
train: data/wnut17/wnut17train.conll
dev: data/wnut17/emerging.dev.conll
test: data/wnut17/emerging.test.annotated
upos: data/upos.model
grid:
  UPOS:
    "off": {network.upos_dim: 0}
    "on": {network.upos_dim: 16}
  merge:
    "off": {posts.merge_bi: false}
    "on": {posts.merge_bi: true}
  drop:
    "off": {posts.drop_empty: 0}
    "on": {posts.drop_empty: 1}
  training.outside_weight: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
