#include "tools/rampgc/report/roles.h"

#include "tools/rampgc/common/collector_threads.h"

#include <fnmatch.h>
#include <stddef.h>
#include <string.h>

/* The first match counts. */
static const struct {
    const char *glob;
    struct span_role role;
} spans[] = {
    /* rampgc, and `rampgc record` for other runtimes */
    {"gc.major", {.role = ROLE_CYCLE}},
    {"bridge.round", {.role = ROLE_CYCLE}},
    {"gc.stw", {.role = ROLE_STW}},
    {"gc.pause", {.role = ROLE_WAIT}},
    {"gc.wait", {.role = ROLE_WAIT}},
    {"gc.assist", {.role = ROLE_ASSIST}},
    {"gc.mark_thread", {.role = ROLE_WORKER}},
    {"gc.hotspot.cycle", {.role = ROLE_CYCLE, .stops_silently = true}},
    {"gc.*.cycle", {.role = ROLE_CYCLE}},
    {"gc.*.worker", {.role = ROLE_WORKER}},
    {"gc.*.assist", {.role = ROLE_ASSIST}},
    {"gc.*.wait", {.role = ROLE_WAIT}},
    {"gc.*.*", {.role = ROLE_NONE}},
    {"gc.hotspot", {.role = ROLE_PAUSE, .stops_silently = true}},
    {"gc.go", {.role = ROLE_PAUSE, .stops_silently = true}},
    {"gc.mono", {.role = ROLE_PAUSE, .stops_silently = true}},
    {"gc.libgc", {.role = ROLE_PAUSE, .stops_silently = true}},
    {"gc.*", {.role = ROLE_PAUSE}},
    {"gc_*", {.role = ROLE_CYCLE}},

    /* ART names a collection "CAUSE COLLECTOR GC". */
    {"*concurrent copying GC", {.role = ROLE_CYCLE}},
    {"*concurrent mark compact GC", {.role = ROLE_CYCLE}},
    {"*concurrent mark sweep GC", {.role = ROLE_CYCLE}},
    {"*mark compact GC", {.role = ROLE_PAUSE, .stops_silently = true}},
    {"*mark sweep GC", {.role = ROLE_PAUSE, .stops_silently = true}},
    {"*semispace GC", {.role = ROLE_PAUSE, .stops_silently = true}},
    {"GC: Wait For Completion*", {.role = ROLE_WAIT}},
    {"WaitForGcToComplete*", {.role = ROLE_WAIT}},
    {"[Ww]aiting for a blocking GC*", {.role = ROLE_WAIT}},
    {"Mutator threads suspended for*", {ROLE_PAUSE, .needs_collection = true, true}},
    {"FullSuspendCheck", {ROLE_WAIT, .needs_collection = true}},
    {"Full suspend check", {ROLE_WAIT, .needs_collection = true}},
    {"WaitHoldingLocks", {ROLE_WAIT, .needs_collection = true}},
    {"IncrementDisableThreadFlip", {ROLE_WAIT, .needs_collection = true}},

    /* V8, and Blink's collector inside it. Which of its nested names show depends on the
     * categories that were recorded. */
    {"M??orGC", {.role = ROLE_PAUSE}},
    {"MajorGC (*)", {.role = ROLE_ASSIST}},
    {"V8.GCScavenger*", {.role = ROLE_PAUSE}},
    {"V8.GCCompactor*", {.role = ROLE_PAUSE}},
    {"V8.GCFinalizeMC*", {.role = ROLE_PAUSE}},
    {"V8.GCMinorM[CS]", {.role = ROLE_PAUSE}},
    {"V8.GCFinalizeMinorM[CS]", {.role = ROLE_PAUSE}},
    {"V8.GC_SCAVENGER", {.role = ROLE_PAUSE}},
    {"V8.GC_MARK_COMPACTOR", {.role = ROLE_PAUSE}},
    {"V8.GC_MINOR_MARK_SWEEPER", {.role = ROLE_PAUSE}},
    {"V8.GC_BACKGROUND_*", {.role = ROLE_NONE}},
    {"V8.GC*BACKGROUND*", {.role = ROLE_WORKER}},
    {"V8.GCIncrementalMarking*", {.role = ROLE_ASSIST}},
    {"V8.GC_M*_INCREMENTAL*", {.role = ROLE_ASSIST}},
    {"V8.GC*", {.role = ROLE_NONE}},
    {"CppGC.Concurrent*", {.role = ROLE_WORKER}},
    {"CppGC.Incremental*", {.role = ROLE_ASSIST}},

    {"[Ss]afepoint*", {ROLE_WAIT, .needs_collection = true}},
};

struct span_role role_of_span(const char *name)
{
    for (size_t i = 0; i < sizeof spans / sizeof *spans; i++)
        if (fnmatch(spans[i].glob, name, 0) == 0)
            return spans[i].role;
    return (struct span_role){0};
}

bool is_collection(const char *name)
{
    struct span_role role = role_of_span(name);
    if (strncmp(name, "gc.", 3) == 0)
        return role.role != ROLE_STW;
    return role.role != ROLE_NONE && role.role != ROLE_WAIT && !role.needs_collection;
}

bool is_frame(const char *name)
{
    return strcmp(name, "frame") == 0 || strcmp(name, "AnimationFrame") == 0 ||
           strcmp(name, "Choreographer#doFrame") == 0 ||
           fnmatch("Choreographer#doFrame [-0-9]*", name, 0) == 0;
}

#define CYCLE_WORKER (JOB_RUNTIME | JOB_CYCLE_WORKER)

/* The first match counts. */
static const struct {
    unsigned job;
    const char *const *globs;
} threads[] = {
    {JOB_RUNTIME, LIST("rampgc-mark", "rampgc-bridge")},

    /* HotSpot */
    {JOB_RUNTIME | JOB_PAUSE_WORKER, LIST(HOTSPOT_PAUSE_THREADS)},
    {CYCLE_WORKER, LIST("G1 Main Marker", "G1 Conc*", "CMS Main Thread")},
    {CYCLE_WORKER | JOB_CYCLE_DRIVER, LIST("[XZ]Driver*")},
    {JOB_WORKER, LIST("[XZ]Worker*")},
    {JOB_WORKER | JOB_CYCLE_DRIVER, LIST("Shenand*")},
    {JOB_RUNTIME, LIST("G1 *", "[XZ]Director", "C[12] Compi*", "VM Peri*", "Sweeper thread",
                       "Service Thread", "Monitor Deflati", "Reference[ Q]*", "Finalizer*")},

    /* ART */
    {JOB_RUNTIME, LIST("Jit thread pool", "Profile Saver", "HeapTaskDaemon", "GCDaemon")},
    {JOB_WORKER, LIST("Heap thread poo*")},

    {JOB_WORKER, LIST(MONO_THREADS, LIBGC_THREADS)},
    {JOB_PAUSE_WORKER, LIST(V8_THREADS)},
    {JOB_WORKER, LIST(".NET Server GC")},
    {CYCLE_WORKER, LIST(".NET BGC")},
};

unsigned job_of_thread(const char *name)
{
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        for (const char *const *glob = threads[i].globs; *glob; glob++)
            if (fnmatch(*glob, name, 0) == 0)
                return threads[i].job;
    return 0;
}
