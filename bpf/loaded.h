/* What the loader's files share. */
#ifndef RAMPGC_BPF_LOADED_H
#define RAMPGC_BPF_LOADED_H

#include <bpf/libbpf.h>

#include "bpf/probes.h"

/* Declared again because the analyzer assumes that no function of a system header frees memory. */
void bpf_object__destroy_skeleton(struct bpf_object_skeleton *s);

/* The generated code is not held to our warnings. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Woverlength-strings"
#include "bpf/probes.skel.h"
#pragma GCC diagnostic pop

/* BPF_TRACE_UPROBE_MULTI, from Linux 6.6. Older kernels load such a program and refuse its link. */
#define ATTACH_IN_BATCH ((enum bpf_attach_type)48)

struct probes {
    struct probes_bpf *skeleton;
    struct ring_buffer *ring;
    struct ring_buffer *bell;
    size_t capacity; /* in events */
    bool attaches_singly;
    /* During a drain. */
    probes_handler *handler;
    void *context;
    size_t handled;
};

#endif
