#include "bpf/probes.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "bpf/counters.h"
#include "bpf/loaded.h"
#include "sched/clock.h"
#include "sched/sysfile.h"

#define FIRST_PID_NAMESPACE_INODE 0xEFFFFFFCu

static void refuse(struct probes_refusal *refusal, const char *action, int error)
{
    snprintf(refusal->cause, sizeof refusal->cause, "cannot %s: %s", action, strerror(error));
    if (error == EPERM || error == EACCES)
        refusal->remedy = "run as root (sudo), or in a container with --privileged";
    else if (error == ENOMEM)
        refusal->remedy = "free some memory, or use a smaller buffer";
    else
        refusal->remedy = "it needs Linux 5.15 or later with CONFIG_BPF_EVENTS, "
                          "CONFIG_DEBUG_INFO_BTF and CONFIG_UPROBE_EVENTS, and /sys mounted";
}

/* Uprobes need more privilege than BPF does. The kernel checks it before it rejects a folder. */
static int try_uprobes(void)
{
    long type = sysfile_number(-1, "", "/sys/bus/event_source/devices/uprobe/type");
    if (type < 0)
        return -EOPNOTSUPP;
    struct perf_event_attr attributes = {
        .type = (uint32_t)type, .size = sizeof attributes, .config1 = (uintptr_t) "/"};
    int result = counter_open(&attributes, 0, -1);
    if (result >= 0)
        close(result);
    return result == -EPERM || result == -EACCES ? result : 0;
}

static uint32_t own_namespace_inode(void)
{
    struct stat status;
    if (stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == FIRST_PID_NAMESPACE_INODE)
        return 0;
    return (uint32_t)status.st_ino;
}

static int load(struct probes *probes, const struct probes_config *config)
{
    /* RAMPGC_BPF_LOG=1 lets libbpf's and the verifier's messages through. */
    if (!getenv("RAMPGC_BPF_LOG"))
        libbpf_set_print(NULL);
    struct probes_bpf *skeleton = probes->skeleton = probes_bpf__open();
    if (!skeleton)
        return -errno;
    skeleton->rodata->namespace_inode = own_namespace_inode();
    skeleton->rodata->buffer_bytes = config->buffer_bytes;
    skeleton->rodata->reads_counter = config->counters != NULL;
    skeleton->rodata->watches_code = config->watches_code;
    skeleton->rodata->wakes_on_fork = config->wakes_on_fork;
    bpf_map__set_max_entries(skeleton->maps.events, (uint32_t)config->buffer_bytes);
    bpf_map__set_max_entries(skeleton->maps.bell, (uint32_t)getpagesize());
    bpf_program__set_autoattach(skeleton->progs.on_frequency, false);
    bpf_program__set_autoattach(skeleton->progs.on_limits, false);
    bpf_program__set_expected_attach_type(skeleton->progs.on_batched_point, ATTACH_IN_BATCH);

    int error = probes_bpf__load(skeleton);
    for (int cpu = 0; !error && config->counters && cpu < config->counter_count; cpu++)
        if (config->counters[cpu] >= 0)
            error = bpf_map_update_elem(bpf_map__fd(skeleton->maps.counters), &cpu,
                                        &config->counters[cpu], BPF_ANY);
    return error;
}

static int attach_if_present(const struct bpf_program *program, struct bpf_link **link)
{
    *link = bpf_program__attach(program);
    return *link || errno == ENOENT ? 0 : -errno;
}

static int attach_tracepoints(struct probes_bpf *skeleton)
{
    int error = probes_bpf__attach(skeleton);
    if (!error)
        error = attach_if_present(skeleton->progs.on_frequency, &skeleton->links.on_frequency);
    if (!error)
        error = attach_if_present(skeleton->progs.on_limits, &skeleton->links.on_limits);
    return error;
}

static int handle_sample(void *context, void *sample, size_t size)
{
    struct probes *probes = context;
    (void)size;
    probes->handler(sample, probes->context);
    return ++probes->handled < probes->capacity ? 0 : -EAGAIN;
}

static int ignore_sample(void *context, void *sample, size_t size)
{
    (void)context;
    (void)sample;
    (void)size;
    return 0;
}

static int map_buffers(struct probes *probes)
{
    int events = bpf_map__fd(probes->skeleton->maps.events);
    probes->ring = ring_buffer__new(events, handle_sample, probes, NULL);
    if (probes->ring)
        probes->bell = ring_buffer__new(probes_descriptor(probes), ignore_sample, NULL, NULL);
    return probes->bell ? 0 : -errno;
}

static bool start(struct probes *probes, const struct probes_config *config,
                  struct probes_refusal *refusal)
{
    const char *action = "load BPF";
    int error = load(probes, config);
    if (!error) {
        action = "attach BPF to the scheduler";
        error = attach_tracepoints(probes->skeleton);
    }
    if (!error && config->watches_code) {
        action = "attach BPF to programs (uprobes)";
        error = try_uprobes();
    }
    if (!error) {
        action = "map the BPF buffer";
        error = map_buffers(probes);
    }
    if (error)
        refuse(refusal, action, -error);
    return !error;
}

struct probes *probes_open(const struct probes_config *config, struct probes_refusal *refusal)
{
    struct probes *probes = calloc(1, sizeof *probes);
    if (!probes) {
        refuse(refusal, "load BPF", ENOMEM);
        return NULL;
    }
    probes->capacity = config->buffer_bytes / sizeof(struct probe_event);
    probes->attaches_singly = config->attaches_singly;
    if (start(probes, config, refusal))
        return probes;
    probes_close(probes);
    return NULL;
}

void probes_close(struct probes *probes)
{
    if (!probes)
        return;
    ring_buffer__free(probes->ring);
    ring_buffer__free(probes->bell);
    probes_bpf__destroy(probes->skeleton);
    free(probes);
}

int probes_follow(struct probes *probes, int pid)
{
    static const struct probe_process process;
    return bpf_map_update_elem(bpf_map__fd(probes->skeleton->maps.traced), &pid, &process, BPF_ANY);
}

unsigned probes_followed(const struct probes *probes)
{
    const struct bpf_map *traced = probes->skeleton->maps.traced;
    unsigned count = 0;
    int pid = 0;
    while (count < bpf_map__max_entries(traced) &&
           bpf_map_get_next_key(bpf_map__fd(traced), count ? &pid : NULL, &pid) == 0)
        count++;
    return count;
}

bool probes_await_last_switch(const struct probes *probes)
{
    uint64_t task;
    return bpf_map_get_next_key(bpf_map__fd(probes->skeleton->maps.exiting), NULL, &task) == 0;
}

static volatile struct probe_drain_state *drain_state(const struct probes *probes)
{
    return &probes->skeleton->bss->drain;
}

void probes_enable(struct probes *probes, bool enabled)
{
    drain_state(probes)->last_drain_ns = clock_read_ns(CLOCK_BOOTTIME);
    drain_state(probes)->enabled = enabled;
}

int probes_descriptor(const struct probes *probes)
{
    return bpf_map__fd(probes->skeleton->maps.bell);
}

bool probes_can_wait(const struct probes *probes)
{
    return drain_state(probes)->wake_can_wait;
}

bool probes_drain(struct probes *probes, probes_handler *handler, void *context)
{
    probes->handler = handler;
    probes->context = context;
    probes->handled = 0;
    if (ring_buffer__consume(probes->ring) == -EAGAIN)
        return true;
    drain_state(probes)->last_drain_ns = clock_read_ns(CLOCK_BOOTTIME);
    ring_buffer__consume(probes->bell);
    /* The bell rings after its event is written, and may have rung since the first pass. */
    return ring_buffer__consume(probes->ring) == -EAGAIN;
}

uint64_t probes_lost(const struct probes *probes)
{
    return drain_state(probes)->lost;
}
