/* Who is measured. A peer takes rampgc-workload's arguments and prints its line. */
#ifndef RAMPGC_TOOLS_BENCH_PEERS_H
#define RAMPGC_TOOLS_BENCH_PEERS_H

#include "tools/bench/cases.h"

/* The peers that others are compared with, and that the targets are about. */
#define MALLOC "malloc"
#define LIBGC "libgc"
#define RAMPGC "rampgc"
#define DROP_IN "rampgc-libgc"
#define DROP_IN_UNTRACKED DROP_IN "-off"

struct peer {
    const char *name;
    /* For the shell. $BENCH_BUILD is the build folder; $BENCH_HEAP_BYTES a fixed heap's size. */
    const char *command;
    const char *workloads;   /* with commas between; NULL for all that it has */
    const char *needs;       /* a file under the build folder, without which it is left out */
    const char *limit;       /* variables that bound its heap, unless it is ours; or NULL */
    const char *our_options; /* NULL unless it runs on rampgc */
    bool runs_cold;
};

/* Ends with an entry that has no name. */
extern const struct peer built_in_peers[];

/* NULL if none has that name. */
const struct peer *peer_named(const struct peer *peers, const char *name);
bool peer_is_ours(const char *name);

/* NAME:WORKLOADS:COMMAND. Anything else ends the program. */
struct peer peer_parse(const char *text);

bool peer_takes_part(const struct peer *peer, const struct bench_case *bench_case);

/* Whether `name` is an item of a list with commas between. */
bool list_has(const char *list, const char *name);

#endif
