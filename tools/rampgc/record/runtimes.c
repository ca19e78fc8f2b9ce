#include "tools/rampgc/record/runtimes.h"

#include "tools/rampgc/common/collector_threads.h"

#include <string.h>

#define RULES(list) .rules = (list), .rule_count = sizeof(list) / sizeof *(list)

#define PLAN(number) .plans = 1u << (number)
#define PLANS(first, second) .plans = (1u << (first) | 1u << (second))
#define OPTIONAL .is_optional = true

#define AT(...) .begin = {__VA_ARGS__}
#define BETWEEN(first, last) .begin = {.symbol = (first)}, .ends = {{.symbol = (last)}}
#define BETWEEN_USDT(first, last) .begin = {.usdt = (first)}, .ends = {{.usdt = (last)}}
#define DURING(...) .begin = {__VA_ARGS__}, .ends = {{__VA_ARGS__, .returns = true}}

/* Every collector reports to a GCTimer, at the moments that it logs, and works under a GCIdMark
 * with the n of the log's GC(n). The USDT probes know nothing of cycles. */
#define HOTSPOT_PAUSE .activity = DOES_PAUSE, .otherwise = IS_OF_THREADS_ID
#define HOTSPOT_STALL .activity = DOES_WAIT, .otherwise = IS_OF_LATEST
static const struct rule hotspot[] = {
    {PLAN(0), BETWEEN("_ZN10STWGCTimer17register_gc_startE*", "_ZN10STWGCTimer15register_gc_endE*"),
     HOTSPOT_PAUSE},
    {PLAN(0), BETWEEN("_ZN7GCTimer17register_gc_startE*", "_ZN7GCTimer15register_gc_endE*"),
     .activity = DOES_CYCLE, .otherwise = IS_OF_THREADS_ID},
    {PLAN(0), OPTIONAL, AT(.symbol = "_ZN7GCTimer23register_gc_pause_startE*"),
     .ends = {{.symbol = "_ZN7GCTimer21register_gc_pause_endE*", .at_callers = true}},
     HOTSPOT_PAUSE},
    /* These two are logged as pauses from before the timer starts, if it ever does. */
    {PLAN(0), OPTIONAL, DURING(.symbol = "_ZN16GenCollectedHeap18collect_generationE*"),
     HOTSPOT_PAUSE},
    {PLAN(0), OPTIONAL, AT(.symbol = "_ZN20ShenandoahPausePhaseC2E*"),
     .ends = {{.symbol = "_ZN20ShenandoahPausePhaseD2Ev",
               .callee = "_ZN7GCTimer21register_gc_pause_endE*"}},
     HOTSPOT_PAUSE},
    /* JDK 11's pauses within a cycle. */
    {PLAN(0), OPTIONAL,
     BETWEEN("_ZN17ConcurrentGCTimer23register_gc_pause_startE*",
             "_ZN17ConcurrentGCTimer21register_gc_pause_endE*"),
     HOTSPOT_PAUSE},
    {PLAN(0), OPTIONAL, DURING(.symbol = "_ZN16VM_CGC_Operation4doitEv"), HOTSPOT_PAUSE},
    {PLAN(0), OPTIONAL, AT(.symbol = "_ZN8GCIdMarkC2Ev"), .sign = SIGN_NEXT_ID,
     .counter = "_ZN4GCId8_next_idE"},
    {PLAN(0), OPTIONAL, AT(.symbol = "_ZN8GCIdMarkC2Ej"), .sign = SIGN_GIVEN_ID},
    {PLAN(0), OPTIONAL, DURING(.symbol = "_ZN14ZPageAllocator16alloc_page_stallE*"), HOTSPOT_STALL},
    {PLAN(0), OPTIONAL, DURING(.symbol = "_ZN14XPageAllocator16alloc_page_stallE*"), HOTSPOT_STALL},
    {PLAN(0), OPTIONAL, DURING(.symbol = "_ZN23ShenandoahControlThread20handle_alloc_failureE*"),
     HOTSPOT_STALL},
    {PLAN(0), OPTIONAL, DURING(.symbol = "_ZN20ShenandoahController20handle_alloc_failureE*"),
     HOTSPOT_STALL},
    {PLAN(1), BETWEEN_USDT("gc__begin", "gc__end"), .activity = DOES_PAUSE},
};

/* The collector's function has had three names. */
static const struct rule cpython[] = {
    {PLAN(0), BETWEEN_USDT("gc__start", "gc__done"), .activity = DOES_PAUSE},
    {PLAN(1), DURING(.symbol = "gc_collect_main"), .activity = DOES_PAUSE},
    {PLAN(2), DURING(.symbol = "_PyGC_Collect"), .activity = DOES_PAUSE},
    {PLAN(3), DURING(.symbol = "collect", .text = "gc: collecting generation"),
     .activity = DOES_PAUSE},
};

/* A collection is steps of marking and then steps of sweeping, so marking after a sweep starts the
 * next. Up to 3.1 every step is between two hooks of the JIT; the USDT probes of those versions
 * miss the steps of incremental marking. */
#define RUBY_HOOK(name)                  \
    {                                    \
        .symbol = (name), .text = (name) \
    }
#define RUBY_STEP .activity = DOES_PAUSE, .otherwise = IS_OF_UNFINISHED
static const struct rule ruby[] = {
    {PLANS(0, 1), .begin = RUBY_HOOK("mjit_gc_start_hook"),
     .ends = {RUBY_HOOK("mjit_gc_exit_hook")}, RUBY_STEP},
    {PLAN(0), AT(.usdt = "gc__mark__begin"), .sign = SIGN_STARTS},
    {PLAN(0), AT(.usdt = "gc__sweep__begin"), .sign = SIGN_FINISHES},
    {PLANS(1, 2), AT(.symbol = "rb_vm_mark"), .sign = SIGN_STARTS},
    {PLANS(1, 2), AT(.symbol = "gc_sweep_step"), .sign = SIGN_FINISHES},
    {PLAN(2), DURING(.symbol = "gc_start"), RUBY_STEP},
    {PLAN(2), OPTIONAL, DURING(.symbol = "gc_continue"), RUBY_STEP},
    {PLAN(2), OPTIONAL, DURING(.symbol = "gc_marks_continue"), RUBY_STEP},
    {PLAN(2), OPTIONAL, DURING(.symbol = "gc_sweep_continue"), RUBY_STEP},
    {PLAN(2), OPTIONAL, DURING(.symbol = "gc_rest"), RUBY_STEP},
    {PLAN(3), BETWEEN_USDT("gc__mark__begin", "gc__mark__end"), RUBY_STEP, .sign = SIGN_STARTS},
    {PLAN(3), BETWEEN_USDT("gc__sweep__begin", "gc__sweep__end"), RUBY_STEP, .sign = SIGN_FINISHES},
};

/* The tracer's calls bound what --trace-gc reports, under the names that they have had. */
#define V8(rest) "_ZN2v88internal" rest "*"
#define V8_JOB(name)                                                         \
    PLAN(0), OPTIONAL, DURING(.symbol = V8(name "3RunEPNS_11JobDelegateE")), \
        .activity = DOES_WORK, .otherwise = IS_OF_LATEST
static const struct rule v8[] = {
    {PLAN(0), DURING(.symbol = V8("4Heap24PerformGarbageCollectionE")), .activity = DOES_PAUSE,
     .sign = SIGN_WHOLE},
    {PLAN(0), OPTIONAL,
     BETWEEN(V8("8GCTracer20StartObservablePauseE"), V8("8GCTracer19StopObservablePauseE")),
     .activity = DOES_PAUSE, .otherwise = IS_LEFT_OUT},
    {PLAN(0), OPTIONAL, BETWEEN(V8("8GCTracer5StartE"), V8("8GCTracer4StopE")),
     .activity = DOES_PAUSE, .otherwise = IS_LEFT_OUT},
    {PLAN(0), OPTIONAL, DURING(.symbol = V8("18IncrementalMarking4StepE")),
     .activity = DOES_ASSIST},
    /* The parallel parts of a pause. Node 20 gives their threads no names. */
    {V8_JOB("18ScavengerCollector7JobTask")},
    {V8_JOB("17PageEvacuationJob")},
    {V8_JOB("19PointersUpdatingJob")},
};

/* One stop may hold a minor collection and the start of a major one, or nothing of either. */
static const struct rule mono[] = {
    {PLAN(0), AT(.symbol = "sgen_client_stop_world", .text = "stopping world (time"),
     .ends = {{.symbol = "sgen_client_restart_world",
               .text = "restarted (pause time",
               .returns = true}},
     .activity = DOES_PAUSE, .otherwise = IS_LEFT_OUT},
    {PLAN(0), AT(.symbol = "collect_nursery", .text = "Start nursery collection"),
     .sign = SIGN_WHOLE},
    {PLAN(0), AT(.symbol = "major_start_collection", .text = "Start major collection"),
     .sign = SIGN_STARTS, .series = 1},
    {PLAN(0), AT(.symbol = "major_finish_collection", .text = "workers working after joining"),
     .sign = SIGN_FINISHES, .series = 1},
};

/* The world also stops for other reasons. A pause's edges are the calls that follow the runtime's
 * own readings of the clock. All of these run where a goroutine can't change threads. Assists are
 * frequent, and a probe on a call costs less than one on a return. */
static const struct rule go[] = {
    {PLAN(0), AT(.symbol = "runtime.stopTheWorldWithSema", .callee = "runtime.preemptall"),
     .ends = {{.symbol = "runtime.startTheWorldWithSema", .callee = "runtime.wakep"},
              {.symbol = "runtime.gcMarkTermination", .callee = "time.now"}},
     .activity = DOES_PAUSE, .otherwise = IS_LEFT_OUT},
    {PLAN(0), AT(.symbol = "runtime.finishsweep_m"), .sign = SIGN_STARTS},
    {PLAN(0), AT(.symbol = "runtime.gcSweep"), .sign = SIGN_WHOLE},
    {PLAN(0), OPTIONAL, DURING(.symbol = "runtime.gcDrain"), .activity = DOES_WORK,
     .otherwise = IS_OF_UNFINISHED},
    {PLAN(0), OPTIONAL, AT(.symbol = "runtime.gcAssistAlloc1", .callee = "runtime.gcDrainN"),
     .ends = {{.symbol = "runtime.gcAssistAlloc1", .callee = "runtime.casgstatus"}},
     .activity = DOES_ASSIST, .otherwise = IS_OF_UNFINISHED},
};

/* An incremental collection calls the first two directly, and may give marking up and try again. */
#define LIBGC_MARKING "World-stopped marking took"
static const struct rule libgc[] = {
    {PLAN(0), DURING(.symbol = "GC_stopped_mark", .text = LIBGC_MARKING), .activity = DOES_PAUSE,
     .sign = SIGN_STARTS},
    {PLAN(0), DURING(.symbol = "GC_finish_collection", .text = " initiate sweep took"),
     .activity = DOES_PAUSE, .sign = SIGN_WHOLE},
    {PLAN(0), OPTIONAL,
     DURING(.symbol = "GC_try_to_collect_inner", .text = "Complete collection took"),
     .activity = DOES_PAUSE, .otherwise = IS_LEFT_OUT},
};

const struct runtime runtimes[RUNTIME_COUNT] = {
    {
        .name = "hotspot",
        .title = "HotSpot",
        .symbol = "gHotSpotVMStructs",
        .provider = "hotspot",
        RULES(hotspot),
        .threads = LIST(HOTSPOT_PAUSE_THREADS, HOTSPOT_CONCURRENT_THREADS),
        .lack = "both its symbol table, which a JDK has unless it is stripped, and the USDT probes "
                "of a build with --enable-dtrace",
    },
    {
        .name = "cpython",
        .title = "CPython",
        .symbol = "PyGC_Collect",
        .provider = "python",
        RULES(cpython),
        .is_host = true,
        .lack = "both the symbol gc_collect_main, which a build that is not stripped has, and the "
                "USDT probes of one with --with-dtrace",
    },
    {
        .name = "ruby",
        .title = "CRuby",
        .symbol = "rb_gc_start",
        .provider = "ruby",
        RULES(ruby),
        .is_host = true,
        .lack = "both the symbol gc_start, which a build that is not stripped has, and the USDT "
                "probes of one with --enable-dtrace",
    },
    {
        .name = "v8",
        .title = "Node's V8",
        .symbol = "_ZN2v87Isolate3NewE*",
        RULES(v8),
        .is_host = true,
        .threads = LIST(V8_THREADS),
        .lack = "the symbol Heap::PerformGarbageCollection, which a build that is not stripped "
                "has. Those threads only help: the pauses are on the JavaScript thread",
    },
    {
        .name = "mono",
        .title = "Mono",
        .symbol = "mono_gc_collect",
        RULES(mono),
        .threads = LIST(MONO_THREADS),
        .lack = "the symbol sgen_client_stop_world, which a mono-sgen that is not stripped has. "
                "Those threads only help: the pauses are on the thread that allocates",
    },
    {
        .name = "go",
        .title = "Go",
        .symbol = "runtime.stopTheWorldWithSema",
        RULES(go),
        .counts_at_end = true,
        .lack = "the functions of the collector of Go 1.10 and later",
    },
    {
        .name = "libgc",
        .title = "libgc",
        .symbol = "GC_init",
        .text = LIBGC_MARKING,
        RULES(libgc),
        .counts_at_end = true,
        .is_replaceable = true,
        .threads = LIST(LIBGC_THREADS),
        .lack = "the symbol GC_stopped_mark, which a build that is not stripped has. Those threads "
                "only help: the pauses are on the thread that allocates",
    },
};

const struct runtime *runtime_find(const char *name)
{
    for (const struct runtime *runtime = runtimes; runtime < runtimes + RUNTIME_COUNT; runtime++)
        if (strcmp(name, runtime->name) == 0)
            return runtime;
    return NULL;
}

bool runtimes_begin_at(runtime_set set, const char *provider, const char *name)
{
    for (const struct runtime *runtime = runtimes; runtime < runtimes + RUNTIME_COUNT; runtime++)
        for (size_t i = 0; set & runtime_bit(runtime) && i < runtime->rule_count; i++) {
            const char *usdt = runtime->rules[i].begin.usdt;
            if (usdt && strcmp(usdt, name) == 0 && strcmp(runtime->provider, provider) == 0)
                return true;
        }
    return false;
}
