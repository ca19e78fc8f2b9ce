/* Usage: thin-heap CGROUP
 * Fills a heap, drops all but a little of each huge page, and waits for the rest to go back.
 * Prints, as JSON, what the cgroup in that folder is charged before and after. */
#include "tests/lab/guest/embedder.h"

#include "sched/sysfile.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    PAIRS = 64,
    DROPPED_SIZE = 1 << 20,
    KEPT_SIZE = 64 << 10
};

static void push_written(const struct embedder *embedder, struct ramp_mutator *mutator,
                         struct ramp_handle *list, size_t size)
{
    struct link *link = push_link(embedder, mutator, list, size);
    require(link, "allocating");
    memset(link + 1, 1, size - sizeof *link);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: thin-heap CGROUP");
    struct embedder embedder = embedder_start("roots=precise", NULL);
    struct ramp_mutator *mutator = ramp_attach(embedder.heap);
    require(mutator, "attaching");
    struct ramp_handle *dropped = ramp_handle_new(mutator, NULL);
    struct ramp_handle *kept = ramp_handle_new(mutator, NULL);
    require(dropped && kept, "making handles");
    for (int pair = 0; pair < PAIRS; pair++) {
        push_written(&embedder, mutator, dropped, DROPPED_SIZE);
        push_written(&embedder, mutator, kept, KEPT_SIZE);
    }
    long before = sysfile_number(-1, argv[1], "/memory.current");

    ramp_handle_set(mutator, dropped, NULL);
    ramp_detach(mutator);
    ramp_heap_notify(embedder.heap, RAMP_NOTICE_BACKGROUND);
    for (uint64_t released = 0; released < (uint64_t)PAIRS * DROPPED_SIZE; usleep(10000))
        ramp_stats_get(embedder.heap, "released_bytes", &released);
    printf("{\"charged_before\":%ld,\"charged_after\":%ld}\n", before,
           sysfile_number(-1, argv[1], "/memory.current"));
    return ramp_heap_destroy(embedder.heap) != 0;
}
