/* Perfetto's packets. Kernel events gather in a bundle until their CPU changes, so the file is in
 * time order and whatever part of it survives is consistent. Errors stay in the output. */
#ifndef RAMPGC_TOOLS_RECORD_PACKETS_H
#define RAMPGC_TOOLS_RECORD_PACKETS_H

#include "bpf/event.h"
#include "tools/rampgc/record/machine.h"
#include "tools/rampgc/record/output.h"

struct packets;

/* When an event happened, on which CPU, and which thread was on it: 0 for one not traced. */
struct stamp {
    uint64_t time_ns;
    uint32_t cpu;
    int32_t tid;
};

struct packets *packets_new(struct output *output);
void packets_free(struct packets *packets);

/* Ends the open bundle. */
void packets_flush(struct packets *packets);

void packets_machine(struct packets *packets, const struct machine *machine);
void packets_process(struct packets *packets, int pid, int parent, const char *name);
void packets_thread(struct packets *packets, int tid, int pid, const char *name);
void packets_total_lost(struct packets *packets, uint64_t count);

/* Says that events are missing before this CPU's next one. */
void packets_mark_loss(struct packets *packets, uint32_t cpu);

void packets_switch(struct packets *packets, const struct probe_event *event);
void packets_waking(struct packets *packets, const struct probe_event *event);
void packets_frequency(struct packets *packets, struct stamp stamp, uint32_t cpu, uint32_t khz);
void packets_limits(struct packets *packets, const struct probe_event *event, uint32_t cpu);
__attribute__((format(printf, 3, 4))) void
packets_marker(struct packets *packets, struct stamp stamp, const char *format, ...);

#endif
