// A card on the host: runs kernels/network.cu, unchanged, for tests.
//
// Each CUDA thread is a fiber. A warp runs alone until it meets a barrier, so a
// missing __syncthreads gives wrong answers every time instead of now and then.
// Memory starts as junk and ends at a guard page, so an unwritten or
// out-of-bounds read shows too. Requests arrive on stdin; see emulator_test.go.

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct alignas(16) int4 { int x, y, z, w; };
struct alignas(16) float4 { float x, y, z, w; };
struct { unsigned x; } threadIdx, blockIdx;

using std::max;
using std::min;
template <class T> T __ldg(const T* p) { return *p; }
float __fdiv_rn(float a, float b) { return a / b; }
float __fmul_rn(float a, float b) { return a * b; }
float __fadd_rn(float a, float b) { return a + b; }
int __float_as_int(float f) { int i; memcpy(&i, &f, 4); return i; }
float __int_as_float(int i) { float f; memcpy(&f, &i, 4); return f; }
unsigned __byte_perm(unsigned low, unsigned high, unsigned pick) {
  uint64_t bytes = uint64_t(high) << 32 | low;
  unsigned out = 0;
  for (int i = 0; i < 4; i++) out |= uint8_t(bytes >> 8 * (pick >> 4 * i & 7)) << 8 * i;
  return out;
}

// What kernels/instructions.cuh gives on a card.
void __syncthreads();
char* sharedMemory();
void mma(int (&c)[4], int4 a, int b0, int b1);

#include "../kernels/network.cu"

[[noreturn]] void fail(const char* why) {
  fprintf(stderr, "emulator: %s\n", why);
  exit(1);
}

// ---- Threads ----

enum Waiting { AtMma, AtBarrier, AtEnd };

struct Fiber {
  jmp_buf resume;
  Waiting waiting;
  int* c;  // operands of the mma it waits at
  int4 a;
  int b[2];
  char stack[1 << 16];
} fibers[Threads];

jmp_buf scheduler;
std::function<void()> kernel;
char* shared;

char* sharedMemory() { return shared; }

[[gnu::noinline]] void yield(Waiting why) {
  fibers[threadIdx.x].waiting = why;
  if (!_setjmp(fibers[threadIdx.x].resume)) _longjmp(scheduler, 1);
}

[[gnu::noinline]] void resume(int thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(fibers[thread].resume, 1);
}

void __syncthreads() { yield(AtBarrier); }

void mma(int (&c)[4], int4 a, int b0, int b1) {
  Fiber& f = fibers[threadIdx.x];
  f.c = c, f.a = a, f.b[0] = b0, f.b[1] = b1;
  yield(AtMma);
}

// mma.m16n8k32 on signed bytes, with the fragment layouts of the PTX manual.
void multiplyWarp(Fiber* warp) {
  int8_t a[16][32], b[8][32];
  for (int lane = 0; lane < 32; lane++) {
    const Fiber& f = warp[lane];
    int group = lane / 4, k = lane % 4 * 4;
    memcpy(&a[group][k], &f.a.x, 4);
    memcpy(&a[group + 8][k], &f.a.y, 4);
    memcpy(&a[group][k + 16], &f.a.z, 4);
    memcpy(&a[group + 8][k + 16], &f.a.w, 4);
    memcpy(&b[group][k], &f.b[0], 4);
    memcpy(&b[group][k + 16], &f.b[1], 4);
  }
  for (int lane = 0; lane < 32; lane++)
    for (int i = 0; i < 4; i++) {
      const int8_t *row = a[lane / 4 + i / 2 * 8], *column = b[lane % 4 * 2 + i % 2];
      int sum = 0;
      for (int k = 0; k < 32; k++) sum += row[k] * column[k];
      warp[lane].c[i] += sum;
    }
}

// Runs a warp to its next barrier or its end.
Waiting runWarp(int first) {
  for (;;) {
    for (int t = first; t < first + 32; t++) {
      resume(t);
      if (fibers[t].waiting != fibers[first].waiting) fail("a warp's threads diverged at an mma or a barrier");
    }
    if (fibers[first].waiting != AtMma) return fibers[first].waiting;
    multiplyWarp(fibers + first);
  }
}

// Odd blocks run their warps backwards, to show races in either direction.
void runBlock() {
  for (int waiting = Threads; waiting > 0;) {
    waiting = 0;
    for (int t = 0; t < Threads; t += 32)
      if (runWarp(blockIdx.x % 2 ? Threads - 32 - t : t) == AtBarrier) waiting += 32;
    if (waiting % Threads) fail("some warps ended while others wait at a barrier");
  }
}

[[gnu::noinline]] void startFiber(int thread) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {fibers[thread].stack, 0, sizeof fibers[thread].stack};
  makecontext(&context, [] { for (;;) yield(AtEnd), kernel(); }, 0);
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) setcontext(&context);
}

// ---- Memory ----

const size_t Page = sysconf(_SC_PAGESIZE);
const int Junk = 0x5b;

size_t roundUp(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

char* allocate(size_t size) {
  size_t mapped = roundUp(size, Page);
  char* start = (char*)mmap(nullptr, mapped + 2 * Page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || mprotect(start + Page, mapped, PROT_READ | PROT_WRITE)) fail("out of memory");
  memset(start + Page, Junk, mapped);
  return start + Page + mapped - roundUp(size, 16);
}

void release(char* p, size_t size) { munmap(p - uintptr_t(p) % Page - Page, roundUp(size, Page) + 2 * Page); }

// ---- Requests ----

void launch(decltype(&fused) entry, int blocks, size_t sharedBytes) {
  struct { Network* network; Token* tokens; char* cold; float* scores; char* scratch; int64_t count, layer; } a;
  if (fread(&a, sizeof a, 1, stdin) != 1) fail("a launch was cut short");
  kernel = [&] { entry(a.network, a.tokens, a.cold, a.scores, a.scratch, a.count, a.layer); };
  shared = allocate(sharedBytes);
  for (int block = blocks - 1; block >= 0; block--) {
    memset(shared, Junk, sharedBytes);
    blockIdx.x = block;
    runBlock();
  }
  release(shared, sharedBytes);
}

int main() {
  for (int t = 0; t < Threads; t++) startFiber(t);
  decltype(&fused) entries[] = {fused, gather, layer};
  struct { uint64_t verb, target, size, blocks; } r;
  while (fread(&r, sizeof r, 1, stdin) == 1) {
    char* p = (char*)r.target;
    switch (r.verb) {
      case 'a': p = allocate(r.size), fwrite(&p, sizeof p, 1, stdout); break;
      case 'f': release(p, r.size); break;
      case 'w': if (fread(p, 1, r.size, stdin) != r.size) fail("a write was cut short"); break;
      case 'r': fwrite(p, 1, r.size, stdout); break;
      case 'l': launch(entries[r.target], r.blocks, r.size); break;
      default: fail("unknown request");
    }
    fflush(stdout);
  }
}
