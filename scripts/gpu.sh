#!/usr/bin/env bash
# Everything that needs the CUDA toolchain. No card is needed but for `test`.
#
#   scripts/gpu.sh build [DIR]  build tweetner and training with the GPU back end (default dist/gpu)
#   scripts/gpu.sh ptx          regenerate tagger/gpu/kernels/*.ptx
#   scripts/gpu.sh check        fail unless the PTX is current and assembles, and the gpu build links and starts
#   scripts/gpu.sh test         run the conformance tests on this machine's card
#   scripts/gpu.sh exec CMD...  run CMD with cgo set up for -tags gpu
#
# The first use installs CUDA 12.9's compiler and headers from conda-forge with
# micromamba, in CUDA_TOOLCHAIN (default ~/.cache/tweetner/cuda). gorgonia.org/cu
# does not compile against CUDA 13's headers.
set -euo pipefail
cd "$(dirname "$0")/.."

cuda=${CUDA_TOOLCHAIN:-${XDG_CACHE_HOME:-$HOME/.cache}/tweetner/cuda}
target=$cuda/targets/x86_64-linux
kernels=tagger/gpu/kernels

toolchain() {
  if [[ ! -x $cuda/bin/nvcc ]]; then
    micromamba create --quiet --yes --prefix "$cuda" --channel conda-forge cuda-version=12.9 \
      cuda-driver-dev cuda-cudart-dev cuda-crt-dev_linux-64 \
      {cuda-nvcc-tools,cuda-nvvm-tools,cuda-nvvm-impl,cuda-nvcc-dev_linux-64}=12.9.86 >&2
  fi
  export PATH=$PATH:$cuda/bin:$cuda/nvvm/bin
  export CGO_ENABLED=1 CGO_CFLAGS="-O2 -I$target/include -Wno-deprecated-declarations" CGO_LDFLAGS="-L$target/lib/stubs"
}

# nvcc marks its output with the newest PTX version, which older drivers refuse.
# Apart from one hint, the kernels use nothing after 7.0, and ptxas confirms it.
ptx() {
  for sm in 75 80; do
    "$cuda/bin/nvcc" -ptx -arch=compute_$sm -I"$target/include" -o /dev/stdout $kernels/network.cu |
      sed 's/^\.version .*/.version 7.0/; /\.pragma "used_bytes_mask/d' >"$1/network_sm$sm.ptx"
    "$cuda/bin/ptxas" -arch=sm_$sm -o /dev/null "$1/network_sm$sm.ptx"
  done
}

case ${1:-} in
build)
  toolchain
  go build -tags gpu -o "${2:-dist/gpu}/" . ./training
  ;;
ptx)
  toolchain
  ptx $kernels
  ;;
check)
  toolchain
  fresh=$(mktemp -d)
  trap 'rm -rf "$fresh"' EXIT
  ptx "$fresh"
  for file in "$fresh"/*.ptx; do
    cmp "$file" "$kernels/${file##*/}" || { echo "the committed PTX is stale; run scripts/gpu.sh ptx" >&2; exit 1; }
  done
  go vet -tags gpu ./tagger/gpu
  go build -tags gpu -o "$fresh/" .
  # CUDA's stub stands for a driver that finds no card: auto must take the CPU, and gpu must fail.
  ln -s "$target/lib/stubs/libcuda.so" "$fresh/libcuda.so.1"
  tag() { LD_LIBRARY_PATH=$fresh "$fresh/tweetner" tag --device "$1" <<<"Rain in Oslo"; }
  [[ $(tag auto) == '{"schema":'* && $(tag gpu 2>&1) == *nvidia-smi* ]] ||
    { echo "with no card, the gpu build must tag under --device auto and explain under --device gpu" >&2; exit 1; }
  ;;
test)
  toolchain
  go test -tags gpu -count=1 -v -run Card ./tagger/gpu
  ;;
exec)
  toolchain
  exec "${@:2}"
  ;;
*)
  sed -n '2,/^set /s/^# \{0,1\}//p' scripts/gpu.sh >&2
  exit 2
  ;;
esac
