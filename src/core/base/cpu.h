/* Faster kernels for the processor at hand. Each stands beside a portable one, and tests run both. */
#ifndef H5Q_CORE_BASE_CPU_H
#define H5Q_CORE_BASE_CPU_H

#include <stdbool.h>

#if defined(__x86_64__)
/* Marks a function that may only be called if h5q_has_avx2(). */
#define H5Q_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,fma")))
#elif defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
/* Every 64-bit ARM processor has NEON, so its kernels need no test at run time. */
#define H5Q_NEON
#endif

/* Marks a body that is compiled anew, with that function's instructions, into each that calls it. */
#define H5Q_KERNEL static inline __attribute__((always_inline))

static inline bool h5q_has_avx2(void) {
#ifdef H5Q_AVX2
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

#endif
