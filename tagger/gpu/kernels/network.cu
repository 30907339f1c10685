// The window-layer network on int8 tensor cores, in the arithmetic of package
// quant. layout.go writes the structures below; `scripts/gpu.sh ptx` rebuilds
// the PTX after a change here.
//
// A block works on a tile of 128 tokens. `fused` takes a tile through every
// layer in shared memory. A network too wide or too far-seeing for that runs as
// `gather` and then one `layer` launch a layer, through card memory. Tokens,
// cold rows and scores stay in pinned host memory, which kernels use in place.

#ifdef __CUDACC__
#include "instructions.cuh"
#endif

constexpr int Tile = 128;       // tokens a block
constexpr int Threads = 256;    // eight warps
constexpr int WarpTokens = 64;  // a warp multiplies 64 tokens by 32 outputs at a time
constexpr int WarpOutputs = 32;
constexpr int Step = 64;        // inputs a step: 16 bytes for each of a token's four lanes

struct alignas(8) Token {
  int row;                      // a hot row, or the complement of a cold one
  unsigned short before, after; // its post's tokens on either side, or enough for any window
};

// The constants of four outputs in a row.
struct Outputs {
  int4 bias;
  float4 scale, gain, keep, shift;
};

struct Layer {
  const int4* weights;     // [out/32][width][steps][4 fragments][32 lanes]
  const Outputs* outputs;  // [out/4]
  const int4* border;      // [steps*4]
  int steps, out, width, dilation;
  int tanh;
  float slope;             // without tanh, the activation is max(v, v*slope)
};

struct Network {
  const char* hot;
  const Layer* layers;
  int depth, reach;
  int rowBytes;            // of a hot or cold row: a multiple of 16
  int stride;              // of a token's activations: an odd multiple of 32
};

// A workspace is the tokens and two activation buffers that the layers
// alternate between. Row -1 of a buffer is the border of the layer that reads it.
// Bytes past a layer's width are junk, and meet only zero weights.
struct Workspace {
  char* memory;
  int rows, stride;

  __device__ Token* tokens() const { return reinterpret_cast<Token*>(memory); }
  __device__ char* input(int layer) const {
    return memory + rows * int(sizeof(Token)) + (layer % 2 * (rows + 1) + 1) * stride;
  }
};

__device__ __forceinline__ void setBorder(const Workspace& w, const Network& net, int layer) {
  const Layer& l = net.layers[layer];
  int4* border = reinterpret_cast<int4*>(w.input(layer) - w.stride);
  for (int i = threadIdx.x; i < l.steps * Step / 16; i += Threads) border[i] = __ldg(l.border + i);
}

// Loads tokens `from` onwards, and their input rows, into the tile at row `first`.
__device__ __forceinline__ void loadTile(const Workspace& w, int first, const Network& net,
                                         const Token* tokens, const char* cold, int from, int count) {
  if (threadIdx.x < Tile) {
    int r = first + threadIdx.x, t = from + threadIdx.x;
    Token token = t >= 0 && t < count ? tokens[t] : Token{};
    token.before = min(int(token.before), r);
    token.after = min(int(token.after), w.rows - 1 - r);
    w.tokens()[r] = token;
  }
  __syncthreads();

  // Eight threads share a row, and each has four reads in flight.
  constexpr int Apart = Threads / 8, Reads = Tile / Apart;
  int mine = threadIdx.x / 8;
  for (int at = threadIdx.x % 8 * 16; at < net.rowBytes; at += 8 * 16) {
    int4 piece[Reads] = {};
#pragma unroll
    for (int i = 0; i < Reads; i++) {
      int t = from + mine + i * Apart;
      long long row = w.tokens()[first + mine + i * Apart].row;
      const char* source = row < 0 ? cold + ~row * net.rowBytes : net.hot + row * net.rowBytes;
      if (t >= 0 && t < count) piece[i] = __ldg(reinterpret_cast<const int4*>(source + at));
    }
#pragma unroll
    for (int i = 0; i < Reads; i++)
      *reinterpret_cast<int4*>(w.input(0) + (first + mine + i * Apart) * w.stride + at) = piece[i];
  }
}

// The token, of eight, in a column of the product. In this order neither a
// warp's reads nor its writes meet in a bank of shared memory.
__device__ __forceinline__ int tokenInColumn(int column) { return 0x57463120 >> 4 * column & 7; }

// A lane's sums: [pair of outputs][group of eight tokens][2*output of the pair + token of two].
typedef int Sums[2][WarpTokens / 8][4];

// Adds up 32 outputs for the 64 tokens from row `first`. The weights are the
// left operand, so that a token's window needs no gathering: each lane reads
// straight from the row of a neighbour or from the border.
__device__ __forceinline__ void multiply(Sums& sums, const Workspace& w, const char* in, int first,
                                         const Layer& l, const int4* weights) {
  int lane = threadIdx.x % 32, mine = first + tokenInColumn(lane / 4);
  for (int k = 0; k < l.width; k++) {
    int distance = (k - l.width / 2) * l.dilation, from[WarpTokens / 8];
#pragma unroll
    for (int j = 0; j < WarpTokens / 8; j++) {
      const Token& token = w.tokens()[mine + 8 * j];
      bool inside = distance < 0 ? token.before >= -distance : token.after >= distance;
      from[j] = (inside ? mine + 8 * j + distance : -1) * w.stride + lane % 4 * 16;
    }
#pragma unroll 1
    for (int step = 0; step < l.steps; step++, weights += 4 * 32) {
      int4 a[4];
#pragma unroll
      for (int f = 0; f < 4; f++) a[f] = __ldg(weights + f * 32 + lane);
#pragma unroll
      for (int j = 0; j < WarpTokens / 8; j++) {
        int4 x = *reinterpret_cast<const int4*>(in + step * Step + from[j]);
        mma(sums[0][j], a[0], x.x, x.y);
        mma(sums[1][j], a[1], x.x, x.y);
        mma(sums[0][j], a[2], x.z, x.w);
        mma(sums[1][j], a[3], x.z, x.w);
      }
    }
  }
}

// quant.Tanh. The _rn intrinsics are never fused.
__device__ __forceinline__ float fractionTanh(float v) {
  v = fminf(fmaxf(v, -3.6467f), 3.6467f);
  float s = __fmul_rn(v, v);
  float numerator = __fadd_rn(__fmul_rn(__fadd_rn(s, 105), s), 945);
  float denominator = __fadd_rn(__fmul_rn(__fadd_rn(__fmul_rn(s, 15), 420), s), 945);
  return __fdiv_rn(__fmul_rn(numerator, v), denominator);
}

// The conversion instructions are slow, so both directions go through a float
// so large that its last bit counts ones.
__device__ __forceinline__ float byteToFloat(unsigned bytes, int i) {
  return __fadd_rn(__int_as_float(__byte_perm(bytes ^ 0x80808080, 0x4b000000, 0x7440 + i)), -(8388608 + 128));
}

__device__ __forceinline__ unsigned floatsToBytes(const float (&v)[4]) {
  unsigned b[4];
#pragma unroll
  for (int i = 0; i < 4; i++) b[i] = __float_as_int(__fadd_rn(fminf(fmaxf(v[i], -128), 127), 12582912));
  return __byte_perm(__byte_perm(b[0], b[1], 0x40), __byte_perm(b[2], b[3], 0x40), 0x5410);
}

enum Ending { Scores, Rectified, Squashed };

// Turns a lane's sums, for outputs o to o+3, into scores or the next layer's input.
template <Ending ending>
__device__ __forceinline__ void finish(const Sums& sums, const char* in, char* out, int stride, int first,
                                       const Layer& l, int o) {
  const Outputs* constants = l.outputs + o / 4;
  float4 s = __ldg(&constants->scale), g = __ldg(&constants->gain), k = __ldg(&constants->keep), z = __ldg(&constants->shift);
  float scale[4] = {s.x, s.y, s.z, s.w}, gain[4] = {g.x, g.y, g.z, g.w}, keep[4] = {k.x, k.y, k.z, k.w};
  float shift[4] = {z.x, z.y, z.z, z.w};
#pragma unroll
  for (int n = 0; n < WarpTokens / 4; n++) {
    int row = (first + n / 2 * 8 + tokenInColumn(threadIdx.x % 4 * 2 + n % 2)) * stride;
    float v[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      v[i] = __fmul_rn(float(sums[i / 2][n / 2][i % 2 * 2 + n % 2]), scale[i]);
      if (ending == Rectified) v[i] = fmaxf(v[i], __fmul_rn(v[i], l.slope));
      if (ending == Squashed) v[i] = __fmul_rn(fractionTanh(v[i]), gain[i]);
    }
    if (ending == Scores) {
      *reinterpret_cast<float4*>(out + row + 4 * o) = {v[0], v[1], v[2], v[3]};
      continue;
    }
    unsigned own = *reinterpret_cast<const unsigned*>(in + row + o);  // keep is zero without a residual
#pragma unroll
    for (int i = 0; i < 4; i++) v[i] = __fadd_rn(__fadd_rn(v[i], __fmul_rn(byteToFloat(own, i), keep[i])), shift[i]);
    *reinterpret_cast<unsigned*>(out + row + o) = floatsToBytes(v);
  }
}

// Runs one layer on the tile at row `first`.
__device__ __forceinline__ void runLayer(const Workspace& w, int first, const Network& net, int layer) {
  constexpr int Down = Tile / WarpTokens, Across = Threads / 32 / Down;
  const Layer l = net.layers[layer];
  const char* in = w.input(layer);
  char* out = w.input(layer + 1);
  int warp = threadIdx.x / 32;
  first += warp % Down * WarpTokens;

  for (int group = warp / Down; group * WarpOutputs < l.out; group += Across) {
    int o = group * WarpOutputs + threadIdx.x % 32 / 4 * 4;
    int4 bias = __ldg(&l.outputs[o / 4].bias);
    Sums sums;
#pragma unroll
    for (int j = 0; j < WarpTokens / 8; j++) {
      sums[0][j][0] = sums[0][j][1] = bias.x, sums[0][j][2] = sums[0][j][3] = bias.y;
      sums[1][j][0] = sums[1][j][1] = bias.z, sums[1][j][2] = sums[1][j][3] = bias.w;
    }
    multiply(sums, w, in, first, l, l.weights + group * l.width * l.steps * 4 * 32);

    if (o >= l.out) continue;
    if (layer == net.depth - 1) finish<Scores>(sums, in, out, w.stride, first, l, o);
    else if (l.tanh) finish<Squashed>(sums, in, out, w.stride, first, l, o);
    else finish<Rectified>(sums, in, out, w.stride, first, l, o);
  }
}

// Copies the scores of n tokens, from row `first`, to the host as those of
// tokens `to` onwards. Each warp writes one aligned 128-byte packet at a time.
__device__ __forceinline__ void storeScores(const Workspace& w, int first, const Network& net,
                                            float* scores, int to, int n) {
  int tags = net.layers[net.depth - 1].out;
  const char* rows = w.input(net.depth) + first * w.stride;
  for (int i = int(threadIdx.x) - to * tags % 32; i < n * tags; i += Threads)
    if (i >= 0) scores[to * tags + i] = reinterpret_cast<const float*>(rows + i / tags * w.stride)[i % tags];
}

// The kernels share one signature, of 64-bit values, which is what cu can pass.
#define KERNEL(name)                                                                             \
  extern "C" __global__ void __launch_bounds__(Threads, 2)                                       \
      name(const Network* network, const Token* tokens, const char* cold, float* scores, char* scratch, \
           long long count, long long index)

// Tiles overlap by the network's reach, and each gives the scores of its middle.
KERNEL(fused) {
  const Network net = *network;
  Workspace w = {sharedMemory(), Tile, net.stride};
  int useful = Tile - 2 * net.reach, start = blockIdx.x * useful;
  loadTile(w, 0, net, tokens, cold, start - net.reach, count);
  for (int i = 0; i < net.depth; i++) {
    setBorder(w, net, i);
    __syncthreads();
    runLayer(w, 0, net, i);
  }
  __syncthreads();
  storeScores(w, net.reach, net, scores, start, min(useful, int(count) - start));
}

__device__ __forceinline__ Workspace wholeChunk(char* scratch, int count, const Network& net) {
  return {scratch, (count + Tile - 1) / Tile * Tile, net.stride};
}

KERNEL(gather) {
  const Network net = *network;
  Workspace w = wholeChunk(scratch, count, net);
  int first = blockIdx.x * Tile;
  loadTile(w, first, net, tokens, cold, first, count);
  if (blockIdx.x == 0) setBorder(w, net, 0);
}

KERNEL(layer) {
  const Network net = *network;
  Workspace w = wholeChunk(scratch, count, net);
  int first = blockIdx.x * Tile;
  runLayer(w, first, net, index);
  if (index == net.depth - 1) {
    __syncthreads();
    storeScores(w, first, net, scores, first, min(Tile, int(count) - first));
  } else if (blockIdx.x == 0) {
    setBorder(w, net, index + 1);
  }
}
