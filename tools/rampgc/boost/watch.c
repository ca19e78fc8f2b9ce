#include "tools/rampgc/boost/watch.h"

#include "bpf/counters.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define SPARE_DESCRIPTORS 32
#define LARGEST_RECORD 64
#define FORK_TID_OFFSET 16 /* after the header and the two PIDs */

/* A page of control and a page of records. */
static size_t mapped_bytes(void)
{
    return 2 * (size_t)getpagesize();
}

static bool leaves_descriptors(int descriptor)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
           (rlim_t)descriptor + SPARE_DESCRIPTORS < limit.rlim_cur;
}

int watch_open(struct watch *watch, int tid)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .context_switch = 1,
        .task = 1,
        .sample_id_all = 1,
        .sample_type = PERF_SAMPLE_CPU,
        .watermark = 1,
        .wakeup_watermark = 1,
    };
    int descriptor = counter_open(&attributes, tid, -1);
    if (descriptor < 0)
        return descriptor;
    void *ring = MAP_FAILED;
    errno = EMFILE;
    if (leaves_descriptors(descriptor))
        ring = mmap(NULL, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (ring == MAP_FAILED) {
        int error = errno;
        close(descriptor);
        return -error;
    }
    *watch = (struct watch){.ring = ring, .descriptor = descriptor};
    return 0;
}

/* Records are made of 8-byte words, and the ring wraps only between those. */
static const char *word_at(const struct perf_event_mmap_page *ring, uint64_t position)
{
    return (const char *)ring + ring->data_offset + position % ring->data_size;
}

static void note_child(struct watch *watch, const char *tid)
{
    if (watch->child_count < WATCH_CHILDREN)
        memcpy(&watch->children[watch->child_count++], tid, sizeof *watch->children);
    else
        watch->has_lost_news = true;
}

void watch_read(struct watch *watch)
{
    struct perf_event_mmap_page *ring = watch->ring;
    if (!ring)
        return;
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    watch->has_lost_news |= head - ring->data_tail + LARGEST_RECORD > ring->data_size;
    struct perf_event_header header;
    for (uint64_t at = ring->data_tail; at < head; at += header.size) {
        memcpy(&header, word_at(ring, at), sizeof header);
        if (header.type == PERF_RECORD_FORK)
            note_child(watch, word_at(ring, at + FORK_TID_OFFSET));
        if (header.type != PERF_RECORD_SWITCH)
            continue;
        watch->has_switched = true;
        watch->is_running = !(header.misc & PERF_RECORD_MISC_SWITCH_OUT);
        memcpy(&watch->cpu, word_at(ring, at + sizeof header), sizeof watch->cpu);
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

void watch_close(struct watch *watch)
{
    if (watch->ring) {
        munmap(watch->ring, mapped_bytes());
        close(watch->descriptor);
    }
    *watch = (struct watch){0};
}
