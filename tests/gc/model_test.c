/* RAMPGC_SOAK_SECONDS makes the model go on with new seeds, and RAMPGC_MODEL_SEED runs just one. */
#include "tests/gc/model.h"

#include "sched/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SEEDS = LESS_UNDER_TSAN(16, 8)
};

/* Every other lap of a soak is without barriers, where the kernel allows it. */
TEST_LOOP(nothing_reachable_is_lost_and_nothing_else_stays, SEEDS)
{
    const char *only = getenv("RAMPGC_MODEL_SEED");
    const char *soak = getenv("RAMPGC_SOAK_SECONDS");
    uint64_t share_ns = soak ? strtoull(soak, NULL, 10) * NS_PER_SECOND / SEEDS : 0;
    uint64_t end = clock_now_ns() + share_ns;
    uint64_t seed = only ? strtoull(only, NULL, 10) : (uint64_t)_i;
    do {
        if (soak)
            fprintf(stderr, "seed %lu\n", seed);
        if (seed / SEEDS % 2 == 0 ||
            !model_run(seed, MODEL_KERNEL_TRACKS | (seed % 2 ? MODEL_SWITCHES_MODES : 0)))
            model_run(seed, 0);
        seed += only ? 0 : SEEDS;
    } while (clock_now_ns() < end);
}
