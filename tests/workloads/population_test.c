/* The workloads that keep many roots of one kind. */
#include "tests/workloads/workload.h"

#include <string.h>

enum {
    MEMBERS = 201,
    CYCLES = 8,
    REPLACED_PER_CYCLE = 5, /* one in 50, rounded up */
};

#ifdef __SANITIZE_ADDRESS__
#define SWITCHES_QUIETLY 0
#else
#define SWITCHES_QUIETLY HAS_FIBERS
#endif

static const char *const names[] = {"handles", "finalizers", "weak", "fibers"};

static const char *const modes[] = {
    CHECKED("stress=3001"),
    CHECKED("stress=3001,roots=precise"),
    "nursery=256k,moving=0,carrier=caller",
};

TEST_LOOP(the_members_last_through_every_major_cycle, COUNT_OF(names) * COUNT_OF(modes))
{
    const char *name = names[_i / COUNT_OF(modes)];
    if (!SWITCHES_QUIETLY && strcmp(name, "fibers") == 0)
        SKIP("musl and Bionic have no swapcontext, and AddressSanitizer warns of it");
    struct workload_line line =
        run_workload(modes[_i % COUNT_OF(modes)], text("%s %d --work 1", name, MEMBERS));
    ck_assert_int_eq(line.result, sum_below(MEMBERS) + CYCLES * REPLACED_PER_CYCLE);
    ck_assert_int_ge(line.major, CYCLES);
}
