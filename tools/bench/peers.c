#include "tools/bench/peers.h"

#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#define BUILT(path) "\"$BENCH_BUILD/" path "\""
#define JAVA(collector)       \
    "java -XX:+Use" collector \
    " -Xlog:disable -XX:+UseTransparentHugePages -cp " BUILT("java/bench") " Workload"
#define JAVA_LIMIT "JDK_JAVA_OPTIONS=\"-Xms$BENCH_HEAP_BYTES -Xmx$BENCH_HEAP_BYTES\""

const struct peer built_in_peers[] = {
    {.name = MALLOC, .command = BUILT("bench/workload-malloc"), .runs_cold = true},
    {.name = "mimalloc",
     .command = "MIMALLOC_LARGE_OS_PAGES=1 " BUILT("bench/workload-mimalloc"),
     .runs_cold = true},
    {.name = LIBGC,
     .command = BUILT("bench/workload-libgc"),
     .limit = "GC_INITIAL_HEAP_SIZE=$BENCH_HEAP_BYTES GC_MAXIMUM_HEAP_SIZE=$BENCH_HEAP_BYTES",
     .runs_cold = true},
    {.name = "g1",
     .command = JAVA("G1GC"),
     .workloads = "trees,churn",
     .needs = "java/bench/Workload.class",
     .limit = JAVA_LIMIT},
    {.name = "shenandoah",
     .command = JAVA("ShenandoahGC -XX:-PrintWarnings"),
     .workloads = "trees,churn",
     .needs = "java/bench/Workload.class",
     .limit = JAVA_LIMIT},
    {.name = RAMPGC,
     .command = BUILT("bin/rampgc-workload"),
     .limit = "",
     .our_options = "",
     .runs_cold = true},
    {.name = "rampgc-kernel",
     .command = BUILT("bench/workload-no-barrier"),
     .limit = "",
     .our_options = "dirty=kernel"},
    {.name = DROP_IN,
     .command = "LD_LIBRARY_PATH=" BUILT("lib/rampgc") " " BUILT("bench/workload-libgc"),
     .needs = "lib/rampgc/libgc.so.1",
     .limit = "",
     .our_options = "",
     .runs_cold = true},
    {.name = DROP_IN_UNTRACKED,
     .command = "LD_LIBRARY_PATH=" BUILT("lib/rampgc") " " BUILT("bench/workload-libgc"),
     .needs = "lib/rampgc/libgc.so.1",
     .limit = "",
     .our_options = "dirty=off"},
    {0},
};

const struct peer *peer_built_in(const char *name)
{
    for (const struct peer *peer = built_in_peers; peer->name; peer++)
        if (strcmp(peer->name, name) == 0)
            return peer;
    return NULL;
}

bool list_has(const char *list, const char *name)
{
    for (const char *item = list;; item++) {
        size_t length = strcspn(item, ",");
        if (length == strlen(name) && strncmp(item, name, length) == 0)
            return true;
        item += length;
        if (!*item)
            return false;
    }
}

bool peer_is_ours(const char *name)
{
    return peer_built_in(name) && peer_built_in(name)->our_options;
}

struct peer peer_parse(const char *text)
{
    char *rest = must(strdup(text));
    struct peer peer = {.name = strsep(&rest, ":"), .limit = ""};
    peer.workloads = strsep(&rest, ":");
    peer.command = rest;
    if (!rest || !*rest)
        errx(CLI_BAD_INPUT, "--add takes NAME:WORKLOADS:COMMAND, not '%s'", text);
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-";
    if (!*peer.name || peer.name[strspn(peer.name, plain)])
        errx(CLI_BAD_INPUT, "a peer's name takes letters, digits, '.' and '-', not '%s'",
             peer.name);
    for (char *left = strdupa(peer.workloads); left;)
        case_parse(strsep(&left, ","));
    return peer;
}

bool peer_takes_part(const struct peer *peer, const struct bench_case *bench_case)
{
    if (peer->workloads && !list_has(peer->workloads, bench_case->workload->name))
        return false;
    if (!peer->workloads && bench_case->workload->needs_rampgc)
        return strcmp(peer->name, RAMPGC) == 0;
    switch (bench_case->mode) {
    case MODE_WARM:
        return true;
    case MODE_LIMITED:
        return peer->limit != NULL;
    case MODE_COLD:
        return peer->runs_cold;
    default:
        return strcmp(peer->name, RAMPGC) == 0;
    }
}
