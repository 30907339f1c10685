# Zhao's baseline: every run of proper nouns, as --upos tags them, is an entity. Nothing is learned.
extends: zhao2021
name: proper-nouns
words:
  dim: 1
network:
  kind: proper_nouns
  units: 1
  upos_dim: 1
training:
  epochs: 0
