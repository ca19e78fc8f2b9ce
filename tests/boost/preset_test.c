#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tools/rampgc/boost/choice.h"

#include <stdlib.h>
#include <string.h>

/* Names as the kernel has them, between bars. */
static const struct {
    const char *preset;
    const char *collectors;
    const char *others;
} runtimes[] = {
    {"hotspot",
     "VM Thread|GC Thread#0|GC Thread#12|G1 Main Marker|G1 Conc#0|G1 Refine#0|ZDriver|ZDriverMinor|"
     "ZWorker#0|ZWorkerYoung#0|RuntimeWorker#0|Shenandoah GC T|Shenandoah Cont",
     "java|G1 Service|VM Periodic Tas|C2 CompilerThre|Finalizer|Reference Handl|ZDirector|ZStat"},
    {"art", "HeapTaskDaemon|Heap thread poo", "FinalizerDaemon|Jit thread pool|RenderThread"},
    {"mono", "SGen worker", "mono|Finalizer"},
    {"coreclr", ".NET Server GC|.NET BGC", "dotnet|.NET Finalizer|.NET Tiered Com"},
    {"v8", "V8 DefaultWorke|V8Worker|node-V8Worker", "node|libuv-worker"},
};

static void expect_chosen(const struct choice *choice, const char *names, bool expected)
{
    char *copy = strdup(names);
    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, "|");
        ck_assert_msg(choice_has(choice, name, RANK_UNKNOWN) == expected, "wrong about %s", name);
    }
    free(copy);
}

TEST_LOOP(a_preset_takes_the_collectors_threads_and_no_others, COUNT_OF(runtimes))
{
    struct choice choice = {0};
    ck_assert_int_eq(choice_set_preset(&choice, runtimes[_i].preset), 0);
    expect_chosen(&choice, runtimes[_i].collectors, true);
    expect_chosen(&choice, runtimes[_i].others, false);
}

TEST(nodes_unnamed_workers_are_known_by_their_order)
{
    struct choice choice = {.preset = preset_find("v8")};
    for (int rank = 0; rank < 8; rank++) {
        ck_assert_int_eq(choice_has(&choice, "node", rank), rank >= 1 && rank <= 4);
        ck_assert(!choice_has(&choice, "python", rank));
    }
}

TEST(globs_add_to_a_preset_and_a_long_name_matches_what_the_kernel_kept)
{
    struct choice choice = {.preset = preset_find("mono")};
    ck_assert_int_eq(choice_add_glob(&choice, "Reference Handler"), 0);
    ck_assert_int_eq(choice_add_glob(&choice, "pool-[12]"), 0);
    expect_chosen(&choice, "SGen worker|Reference Handl|pool-2", true);
    expect_chosen(&choice, "Reference|pool-3", false);
    choice_free(&choice);
}
