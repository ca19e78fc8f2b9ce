/* What is known of other runtimes' collectors. Each list ends in NULL. */
#ifndef RAMPGC_TOOLS_BOOST_PRESET_H
#define RAMPGC_TOOLS_BOOST_PRESET_H

#define PRESET_NAMES "hotspot, art, mono, coreclr or v8"

struct preset {
    const char *name;
    const char *const *threads; /* globs for the names as the kernel has them */
    /* Workers that the runtime leaves with the program's name, known by their order of starting. */
    struct unnamed_pool {
        const char *const *programs;
        int first_rank, last_rank;
    } pool;
    const char *limit; /* what a clamp on these threads does not reach, or NULL */

    /* Collections are timed by the first of these that a program has: USDT probes or functions,
     * as `rampgc record` takes them, or the bursts of its threads. */
    const char *usdt;
    const char *const *functions;
    const char *const *pause_threads; /* NULL if the bursts of all `threads` count */
};

/* NULL for an unknown name. */
const struct preset *preset_find(const char *name);

#endif
