// The two things that network.cu cannot say in plain C++. The tests' emulator
// has its own versions.

__device__ __forceinline__ char* sharedMemory() {
  extern __shared__ int4 memory[];
  return reinterpret_cast<char*>(memory);
}

#if __CUDA_ARCH__ >= 800

// c (16 x 8) += a (16 x 32) times b (32 x 8), on signed bytes, across a warp.
__device__ __forceinline__ void mma(int (&c)[4], int4 a, int b0, int b1) {
  asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

#else

__device__ __forceinline__ void mmaQuarter(int& c0, int& c1, int a, int b) {
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
      : "+r"(c0), "+r"(c1) : "r"(a), "r"(b));
}

// Turing has only the 8 x 8 x 16 product; four of them make the larger one.
__device__ __forceinline__ void mma(int (&c)[4], int4 a, int b0, int b1) {
  mmaQuarter(c[0], c[1], a.x, b0);
  mmaQuarter(c[2], c[3], a.y, b0);
  mmaQuarter(c[0], c[1], a.z, b1);
  mmaQuarter(c[2], c[3], a.w, b1);
}

#endif
