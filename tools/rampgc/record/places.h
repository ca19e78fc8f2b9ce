/* Finds, in one file, the instructions that a runtime's rules or a Go function need probed. */
#ifndef RAMPGC_TOOLS_RECORD_PLACES_H
#define RAMPGC_TOOLS_RECORD_PLACES_H

#include "bpf/probes.h"
#include "tools/rampgc/record/code/go_table.h"
#include "tools/rampgc/record/runtimes.h"

/* A point's group is its runtime's number and its index is its rule's; or else the group is this,
 * and the index is a span source's. */
enum {
    GROUP_OF_CALLS = RUNTIME_COUNT
};

struct places {
    struct binary binary;
    struct go_table go;
};

typedef ARRAY_OF(struct probe_point) point_list;

/* As binary_open. */
bool places_open(struct places *places, int descriptor);
void places_close(struct places *places);

/* Whether the file has a name that only this runtime defines; or its text, which proves less. */
bool places_name_runtime(const struct places *places, const struct runtime *runtime);
bool places_quote_runtime(const struct places *places, const struct runtime *runtime);

/* Fills an empty list with the points of the first plan that fits. False if none does. */
bool places_of_runtime(const struct places *places, const struct runtime *runtime,
                       point_list *points);

/* Adds a Go function's entry and its ways out. Returns 0, -ENOENT if the file has no Go function of
 * that name, or -ENOEXEC if its instructions or the table can't be decoded. */
int places_of_go_function(const struct places *places, const char *name, unsigned source,
                          point_list *points);

#endif
