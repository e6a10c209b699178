/* What a fuzzer defines, and how it states what must hold. */
#ifndef SLF_TESTS_FUZZ_H
#define SLF_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Runs one input, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, this is checked in a release build too. */
#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition), abort()))

/* The input with a NUL after it, for the caller to free. */
static inline char *fuzz_string(const uint8_t *data, size_t size) {
    char *string = calloc(size + 1, 1);
    REQUIRE(string);
    return size ? memcpy(string, data, size) : string;
}

#endif
