#!/usr/bin/env bash
# The GPU benchmark: bench/gpu/run.sh POSTS, a plain text file of at least 2.1
# million tokens, one post a line. It needs a card. See docs/gpu.md.
set -euo pipefail
posts=$(realpath -e "${1:?usage: bench/gpu/run.sh POSTS}")
cd "$(dirname "$0")/../.."

if ! nvidia-smi --list-gpus >&2; then
  echo "this benchmark needs an NVIDIA card and its driver, and nvidia-smi lists none; 'go run ./bench' measures the CPU" >&2
  exit 1
fi

venv=${XDG_CACHE_HOME:-$HOME/.cache}/tweetner/bench-gpu
python3 -m venv "$venv"
"$venv/bin/pip" install --quiet -r bench/gpu/requirements.txt >&2
scripts/gpu.sh build dist/gpu
scripts/gpu.sh exec go run -tags gpu ./bench/gpu -tweetner dist/gpu/tweetner -python "$venv/bin/python" "$posts"
