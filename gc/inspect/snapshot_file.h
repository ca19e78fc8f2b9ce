/* V8's .heapsnapshot format. */
#ifndef RAMPGC_GC_INSPECT_SNAPSHOT_FILE_H
#define RAMPGC_GC_INSPECT_SNAPSHOT_FILE_H

#include "gc/inspect/reach.h"

/* Outside the world: it reads only the graph and the layouts' names. 0 or a negative errno. */
int snapshot_file_write(const struct reach *reach, int fd);

#endif
