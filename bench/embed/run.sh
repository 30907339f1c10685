#!/usr/bin/env bash
# training embed beside gensim: bench/embed/run.sh [FLAGS] POSTS..., from the repository's root.
# GENSIM_PYTHON names an interpreter that has gensim already. See docs/embeddings.md.
set -euo pipefail
if [[ -z ${GENSIM_PYTHON:-} ]]; then
  venv=${XDG_CACHE_HOME:-$HOME/.cache}/tweetner/bench-embed
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet -r bench/embed/requirements.txt >&2
  GENSIM_PYTHON=$venv/bin/python
fi
exec go run ./bench/embed -python "$GENSIM_PYTHON" "$@"
