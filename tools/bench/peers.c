#include "tools/bench/peers.h"

#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"

#include <err.h>
#include <string.h>

#define BUILT(path) "\"$BENCH_BUILD/" path "\""
#define JAVA(collector)       \
    "java -XX:+Use" collector \
    " -Xlog:disable -XX:+UseTransparentHugePages -cp " BUILT("java/bench") " Workload"
#define JAVA_LIMIT "JDK_JAVA_OPTIONS=\"-Xms$BENCH_HEAP_BYTES -Xmx$BENCH_HEAP_BYTES\""
#define LIBGC_LIMIT "GC_INITIAL_HEAP_SIZE=$BENCH_HEAP_BYTES GC_MAXIMUM_HEAP_SIZE=$BENCH_HEAP_BYTES"
#define JAVA_ONLY \
    .limit = JAVA_LIMIT, .workloads = "trees,churn", .needs = "java/bench/Workload.class"
#define ON_OUR_LIBGC "LD_LIBRARY_PATH=" BUILT("lib/rampgc") " " BUILT("bench/workload-libgc")
#define OUR_LIBGC "lib/rampgc/libgc.so.1"

const struct peer built_in_peers[] = {
    {MALLOC, BUILT("bench/workload-malloc"), .runs_cold = true},
    {"mimalloc", "MIMALLOC_LARGE_OS_PAGES=1 " BUILT("bench/workload-mimalloc"), .runs_cold = true},
    {LIBGC, BUILT("bench/workload-libgc"), .limit = LIBGC_LIMIT, .runs_cold = true},
    {"g1", JAVA("G1GC"), JAVA_ONLY},
    {"shenandoah", JAVA("ShenandoahGC -XX:-PrintWarnings"), JAVA_ONLY},
    {RAMPGC, BUILT("bin/rampgc-workload"), .our_options = "", .runs_cold = true},
    {"rampgc-kernel", BUILT("bench/workload-no-barrier"), .our_options = "dirty=kernel"},
    {DROP_IN, ON_OUR_LIBGC, .needs = OUR_LIBGC, .our_options = "", .runs_cold = true},
    {DROP_IN_UNTRACKED, ON_OUR_LIBGC, .needs = OUR_LIBGC, .our_options = "dirty=off"},
    {0},
};

const struct peer *peer_named(const struct peer *peers, const char *name)
{
    for (const struct peer *peer = peers; peer->name; peer++)
        if (strcmp(peer->name, name) == 0)
            return peer;
    return NULL;
}

bool list_has(const char *list, const char *name)
{
    for (char *left = strdupa(list); left;)
        if (strcmp(strsep(&left, ","), name) == 0)
            return true;
    return false;
}

bool peer_is_ours(const char *name)
{
    const struct peer *peer = peer_named(built_in_peers, name);
    return peer && peer->our_options;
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
    enum mode mode = bench_case->mode;
    if (mode == MODE_PAUSES || mode == MODE_RECORD ||
        (!peer->workloads && bench_case->workload->needs_rampgc))
        return strcmp(peer->name, RAMPGC) == 0;
    return mode == MODE_COLD ? peer->runs_cold
                             : mode == MODE_WARM || peer->limit || peer->our_options;
}
