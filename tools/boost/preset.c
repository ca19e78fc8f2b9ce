#include "tools/boost/preset.h"

#include "tools/record/span_source.h"

#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The newest JDKs shorten a long name in the middle, and keep only its first seven bytes. */
#define HOTSPOT_PAUSE_THREADS "VM Thread", "GC Thread#*", "ParGC Thread#*", "RuntimeWorker#*"
#define HOTSPOT_CONCURRENT_THREADS                                                             \
    "G1 Main Marker", "G1 Conc#*", "G1 Refi*", "ZDriver*", "ZWorker*", "XDriver", "XWorker#*", \
        "Shenand*", "CMS Main Thread"

#define V8_COLLECT "gc.v8=_ZN2v88internal4Heap24PerformGarbageCollectionENS0_16GarbageCollectorE"

static const struct preset presets[] = {
    {
        .name = "hotspot",
        .threads = LIST(HOTSPOT_PAUSE_THREADS, HOTSPOT_CONCURRENT_THREADS),
        .usdt = SPAN_SOURCE_HOTSPOT,
        .pause_threads = LIST(HOTSPOT_PAUSE_THREADS),
    },
    {
        .name = "art",
        .threads = LIST("HeapTaskDaemon", "Heap thread poo"),
        .limit = "ART runs an explicit collection, or one for a failed allocation, on the app's "
                 "own thread",
    },
    {
        .name = "mono",
        .threads = LIST("SGen worker"),
        .limit = "Mono runs its pauses on the thread that allocates, with SGen's workers helping "
                 "only in concurrent and parallel modes",
        .usdt = "gc.mono=mono:gc__begin,gc__end",
    },
    {
        .name = "coreclr",
        .threads = LIST(".NET Server GC", ".NET BGC"),
        .limit = "CoreCLR's workstation collector runs all but its background collections on the "
                 "thread that allocates",
    },
    {
        .name = "v8",
        .threads = LIST("V8 DefaultWorke", "V8 WorkerThread", "*V8Worker"),
        /* Node starts a thread for delayed tasks, and then V8's four workers. */
        .pool = {LIST("node", "nodejs"), 1, 4},
        .limit = "V8 runs its pauses on the JavaScript thread, with these workers helping",
        .functions = LIST(V8_COLLECT "NS0_23GarbageCollectionReasonEPKc",
                          V8_COLLECT "NS_15GCCallbackFlagsE"),
    },
};

const struct preset *preset_find(const char *name)
{
    for (size_t i = 0; i < sizeof presets / sizeof *presets; i++)
        if (strcmp(name, presets[i].name) == 0)
            return &presets[i];
    return NULL;
}
