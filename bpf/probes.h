/* Loads the probes, says which processes they follow, and hands over their events.
 * Functions that return an int return 0 or a negative errno, unless they say otherwise. */
#ifndef RAMPGC_BPF_PROBES_H
#define RAMPGC_BPF_PROBES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bpf/event.h"

struct probes;

struct probes_config {
    size_t buffer_bytes; /* a power of two, at least a page */
    const int *counters; /* a perf event for each CPU number, or -1; NULL to read none */
    int counter_count;
    bool watches_code;    /* report new code, and wake the reader for it and for each exec */
    bool wakes_on_fork;   /* wake the reader for each new process */
    bool attaches_singly; /* each point by itself, as before Linux 6.6 */
};

/* Why the probes can't run here. */
struct probes_refusal {
    char cause[160];
    const char *remedy;
};

/* They report nothing until probes_enable. Returns NULL when they are refused. */
struct probes *probes_open(const struct probes_config *config, struct probes_refusal *refusal);
void probes_close(struct probes *probes);

/* Traces this process, and those that it starts from now on. */
int probes_follow(struct probes *probes, int pid);
/* How many traced processes are still running. */
unsigned probes_followed(const struct probes *probes);

/* Whether a traced thread has exited and has yet to leave its CPU for good. */
bool probes_await_last_switch(const struct probes *probes);

void probes_enable(struct probes *probes, bool enabled);

/* Readable from when the events should be drained until they have been. */
int probes_descriptor(const struct probes *probes);

/* Whether it last fired only because a span had ended, and not because the buffer is filling. */
bool probes_can_wait(const struct probes *probes);

typedef void probes_handler(const struct probe_event *event, void *context);

/* Handles the waiting events, up to a bufferful. Returns whether to call it again at once. */
bool probes_drain(struct probes *probes, probes_handler *handler, void *context);

uint64_t probes_lost(const struct probes *probes);

/* Probes in a program or library. Each call returns -ENOENT when the file has no such probe. */
struct probe_site;

/* USDT probes fire in every process that maps the file, and report from the traced ones. `file`
 * comes back in each event's origin. */
int probes_attach_own(struct probes *probes, const char *path, uint8_t file,
                      struct probe_site **site);
int probes_attach_usdt(struct probes *probes, const char *path, uint8_t file, const char *provider,
                       const char *begin, const char *end, uint32_t source,
                       struct probe_site **site);
/* In one process only: a return probe rewrites the stack, which bystanders must be spared. */
int probes_attach_function(struct probes *probes, const char *path, const char *symbol, int pid,
                           uint32_t source, struct probe_site **site);

/* An instruction, or with a provider, a USDT probe. */
struct probe_point {
    uint64_t file_offset;
    const char *provider;
    const char *name;
    union probe_tag tag;
};

/* Like USDT probes, points fire in every process that maps the file. They change no stack. */
int probes_attach_points(struct probes *probes, const char *path, uint8_t file,
                         const struct probe_point *points, size_t count, struct probe_site **site);

/* For the errors of those four, some of which are libbpf's own. */
void probes_describe_error(int error, char *text, size_t size);
/* Sites must be detached before probes_close. Takes NULL. */
void probe_site_detach(struct probe_site *site);

#endif
