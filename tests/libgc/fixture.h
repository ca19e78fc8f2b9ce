/* Tests that use only libgc's interface, so that they also run on libgc, which checks the tests. */
#ifndef RAMPGC_TESTS_LIBGC_FIXTURE_H
#define RAMPGC_TESTS_LIBGC_FIXTURE_H

#include "gc/libgc/api.h"
#include "tests/support/test.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define NOINLINE __attribute__((noinline))
/* qemu-user tracks no writes, which makes the last two sets much like the first two. */
#define OPTION_SETS (TEST_EMULATED ? 2 : 4)

#define PROCEDURE(index, argument)                                                    \
    (((GC_word)(argument) << PROCEDURE_INDEX_BITS | (index)) << DESCRIPTOR_TAG_BITS | \
     DESCRIPTOR_PROCEDURE)

/* Sets RAMPGC_OPTIONS for that run of a test. Returns why it can't run, or NULL. */
const char *choose_options(int run);
bool is_real_libgc(void);

#define TEST_WITH_OPTIONS(name, runs, only_ours)    \
    static void name##_body(void);                  \
    TEST_LOOP(name, runs)                           \
    {                                               \
        if (is_real_libgc() && (_i || (only_ours))) \
            return;                                 \
        const char *obstacle = choose_options(_i);  \
        if (obstacle)                               \
            SKIP(obstacle);                         \
        name##_body();                              \
    }                                               \
    NOINLINE static void name##_body(void)

/* Under each set of options, and on libgc. None of these calls GC_init. */
#define FEATURE(name) TEST_WITH_OPTIONS(name, OPTION_SETS, false)
/* What libgc doesn't promise; and the same under the default options alone. */
#define OUR_FEATURE(name) TEST_WITH_OPTIONS(name, OPTION_SETS, true)
#define OUR_DEFAULT(name) TEST_WITH_OPTIONS(name, 1, true)

/* Enough that stale words on a stack can't explain their survival. */
#define SAMPLES 1000
#define SAMPLE_SIZE 40

/* An object that can tell whether it was reused. */
void *sample_new(size_t number);
bool sample_is_intact(const void *sample, size_t number);
void samples_fill(void **slots);
void samples_check(void *const *slots);

bool is_all(const void *object, size_t size, int byte);

/* Allocates enough for minor cycles, in cells of the samples' size. */
void make_garbage(void);
/* Minors, then a full collection, then minors that reuse what it freed. */
void collect_and_reuse(void);

/* Links outside the heap to what the slots point into, and how many of them have been cleared. */
void **watch_all(void *const *slots);
size_t count_dead(void *const *links);

/* Until a cycle that the program did not ask for has ended. */
void allocate_until_collection(void);

/* Runs `act` in a child, which must abort and say that. */
void check_aborts(void (*act)(void), const char *words);

#endif
