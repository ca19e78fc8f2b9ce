/* The names of other runtimes' collector threads, as lists of globs. The kernel keeps 15 bytes of a
 * name. The newest JDKs shorten a longer one in the middle, and keep only its first seven bytes. */
#ifndef RAMPGC_TOOLS_COMMON_COLLECTOR_THREADS_H
#define RAMPGC_TOOLS_COMMON_COLLECTOR_THREADS_H

#include <stddef.h>

/* An array of strings that ends in NULL. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

#define HOTSPOT_PAUSE_THREADS "VM Thread", "GC Thread#*", "ParGC Thread#*", "RuntimeWorker#*"
#define HOTSPOT_CONCURRENT_THREADS                                                             \
    "G1 Main Marker", "G1 Conc#*", "G1 Refi*", "ZDriver*", "ZWorker*", "XDriver", "XWorker#*", \
        "Shenand*", "CMS Main Thread"
#define LIBGC_THREADS "GC-marker-*"
#define MONO_THREADS "SGen worker"
#define V8_THREADS "V8 DefaultWorke", "V8 WorkerThread", "*V8Worker"

#endif
