#include "tools/rampgc/boost/preset.h"

#include "tools/rampgc/common/collector_threads.h"
#include "tools/rampgc/record/span_source.h"

#include <string.h>

/* Many builds lack the USDT probes, but keep their symbols for crash reports. A pause is then the
 * doit() of a VM operation, which is virtual and so never inlined. No one JDK has all of these. */
#define PAUSE(mangled_class) "gc.hotspot=_ZN" #mangled_class "4doitEv"
static const char *const hotspot_pauses[] = {
    PAUSE(25VM_G1CollectForAllocation),
    PAUSE(16VM_G1CollectFull),
    PAUSE(24VM_G1TryInitiateConcMark),
    PAUSE(20VM_G1PauseConcurrent),
    PAUSE(15VM_G1Concurrent),
    PAUSE(16VM_CGC_Operation),
    PAUSE(23VM_G1IncCollectionPause),
    PAUSE(31VM_ParallelCollectForAllocation),
    PAUSE(20VM_ParallelGCCollect),
    PAUSE(29VM_ParallelGCFailedAllocation),
    PAUSE(21VM_ParallelGCSystemGC),
    PAUSE(29VM_SerialCollectForAllocation),
    PAUSE(18VM_SerialGCCollect),
    PAUSE(26VM_GenCollectForAllocation),
    PAUSE(17VM_GenCollectFull),
    PAUSE(31VM_CollectForMetadataAllocation),
    PAUSE(13VM_ZOperation),
    PAUSE(21VM_ShenandoahInitMark),
    PAUSE(31VM_ShenandoahFinalMarkStartEvac),
    PAUSE(27VM_ShenandoahInitUpdateRefs),
    PAUSE(28VM_ShenandoahFinalUpdateRefs),
    PAUSE(23VM_ShenandoahFinalRoots),
    PAUSE(26VM_ShenandoahDegeneratedGC),
    PAUSE(19VM_ShenandoahFullGC),
    NULL,
};
_Static_assert(sizeof hotspot_pauses / sizeof *hotspot_pauses <= SPAN_SOURCE_LIMIT,
               "they must fit beside the USDT probes");

#define V8_COLLECT "gc.v8=_ZN2v88internal4Heap24PerformGarbageCollectionENS0_16GarbageCollectorE"

static const struct preset presets[] = {
    {
        .name = "hotspot",
        .threads = LIST(HOTSPOT_PAUSE_THREADS, HOTSPOT_CONCURRENT_THREADS),
        .usdt = "gc.hotspot=hotspot:gc__begin,gc__end",
        .functions = hotspot_pauses,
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
        .threads = LIST(MONO_THREADS),
        .limit = "Mono runs its pauses on the thread that allocates, with SGen's workers helping "
                 "only in concurrent and parallel modes",
    },
    {
        .name = "coreclr",
        .threads = LIST(".NET Server GC", ".NET BGC"),
        .limit = "CoreCLR's workstation collector runs all but its background collections on the "
                 "thread that allocates",
    },
    {
        .name = "v8",
        .threads = LIST(V8_THREADS),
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
