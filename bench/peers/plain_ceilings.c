/* What bounds all work on the CPU: a copy, and chains of multiply-adds in the widest vectors, on every thread. */
#include <omp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __AVX__
#include <immintrin.h>
#endif

static void copy_part(const char *from, char *to, size_t bytes) { memcpy(to, from, bytes); }

/* The C library writes past the cache only for lengths near the size of the last one, which a thread's part seldom is.
 */
static void stream_part(const char *from, char *to, size_t bytes) {
    size_t done = 0;
#ifdef __AVX__
    done = -(uintptr_t)to % sizeof(__m256i);
    if (done > bytes) done = bytes;
    memcpy(to, from, done);
    for (; done + sizeof(__m256i) <= bytes; done += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + done), _mm256_loadu_si256((const __m256i *)(from + done)));
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}

static int in_parts(void (*move)(const char *, char *, size_t), const char *from, char *to, size_t bytes) {
#pragma omp parallel
    {
        size_t thread = (size_t)omp_get_thread_num(), threads = (size_t)omp_get_num_threads();
        size_t start = bytes * thread / threads, end = bytes * (thread + 1) / threads;
        move(from + start, to + start, end - start);
    }
    return 0;
}

int copy(const char *from, char *to, size_t bytes) { return in_parts(copy_part, from, to, bytes); }

int copy_past_cache(const char *from, char *to, size_t bytes) { return in_parts(stream_part, from, to, bytes); }

enum { CHAINS = 12, ROUNDS = 1 << 20 };

typedef double Vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

Vector sink; /* exported, so that the work is not dropped */

/* Returns how many operations that was. A vector holds twice as many singles, and takes as long. */
double multiply_add(size_t is_double) {
    double operations = 0;
    Vector by = sink * 0.0 + 0.999; /* which the compiler cannot know */
#pragma omp parallel reduction(+ : operations) firstprivate(by)
    {
        Vector values[CHAINS];
        for (int k = 0; k < CHAINS; k++) values[k] = by * (double)k;
        for (int round = 0; round < ROUNDS; round++)
            for (int k = 0; k < CHAINS; k++) values[k] = values[k] * by + by;
        for (int k = 1; k < CHAINS; k++) values[0] += values[k];
#pragma omp critical
        sink += values[0];
        operations += 2.0 * CHAINS * ROUNDS * sizeof(Vector) / (double)(is_double ? sizeof(double) : sizeof(float));
    }
    return operations;
}
