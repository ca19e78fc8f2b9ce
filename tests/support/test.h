/* Check, with tests that register themselves. */
#ifndef RAMPGC_TESTS_SUPPORT_TEST_H
#define RAMPGC_TESTS_SUPPORT_TEST_H

#include <check.h>
#include <stdbool.h>

/* Not TEST_EMULATED, which also holds where the lab runs the same objects on a real kernel. */
extern bool test_is_under_qemu_user;

void test_register(const char *file, const TTest *test, int repeats);
void test_report_skip(const char *test, const char *reason);

/* Runs the body `repeats` times, each in a process of its own, with _i counting from 0. */
#define TEST_LOOP(name, repeats)                                     \
    static void name(int _i);                                        \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        test_register(__FILE__, &test, repeats);                     \
    }                                                                \
    static void name(int _i __attribute__((unused)))

#define TEST(name) TEST_LOOP(name, 1)

/* ThreadSanitizer makes the collector many times slower, so long tests do less under it. */
#ifdef __SANITIZE_THREAD__
#define LESS_UNDER_TSAN(usual, less) (less)
#else
#define LESS_UNDER_TSAN(usual, less) (usual)
#endif

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* For hot loops: a ck_assert that passes still writes to a file. */
#define REQUIRE(condition)                                \
    do {                                                  \
        if (!(condition))                                 \
            ck_abort_msg("%s does not hold", #condition); \
    } while (0)

#define SKIP(reason)                        \
    do {                                    \
        test_report_skip(__func__, reason); \
        return;                             \
    } while (0)

#endif
