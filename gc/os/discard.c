#include "gc/os/discard.h"

#include "gc/os/memory.h"
#include "gc/os/ring.h"
#include "sched/clock.h"
#include "sched/descriptor.h"
#include "sched/sandbox.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

struct discard_ring {
    bool open;
#if RAMP_URING
    struct io_uring ring;
#endif
};

struct discard_ring *discard_ring_create(void)
{
    return calloc(1, sizeof(struct discard_ring));
}

#if RAMP_URING
/* In the program's table, the ring would for a moment take the number that the program's next open
 * expects. And a ring must not be a way around a sandbox. */
void discard_ring_open(struct discard_ring *ring)
{
    ring->open = sandbox_permits(CALL_DISCARD_PAGES) && sandbox_permits(CALL_ADVISE_PAGES) &&
                 sandbox_permits(CALL_IO_URING) && descriptors_unshare() &&
                 ring_open(&ring->ring, LARGEST_DISCARD_BATCH);
    if (ring->open)
        io_uring_ring_dontfork(&ring->ring);
}

void discard_ring_close(struct discard_ring *ring)
{
    bool open = ring->open;
    ring->open = false;
    if (open)
        ring_close(&ring->ring);
}

/* There is no giving up: a request still in flight would wipe the range's next use. */
static void reap_one(struct io_uring *ring)
{
    struct io_uring_cqe *completion;
    while (io_uring_wait_cqe(ring, &completion) != 0)
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    struct discard *discard = io_uring_cqe_get_data(completion);
    discard->done = completion->res == 0;
    io_uring_cqe_seen(ring, completion);
}

/* Linked, so that one worker does them in turn. Several would only contend for the page tables. */
static void discard_through(struct discard_ring *ring, struct discard *discards, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        struct io_uring_sqe *request = io_uring_get_sqe(&ring->ring);
        io_uring_prep_madvise(request, discards[index].start, (off_t)discards[index].size,
                              MADV_DONTNEED);
        io_uring_sqe_set_flags(request, index + 1 < count ? IOSQE_IO_HARDLINK : 0);
        io_uring_sqe_set_data(request, &discards[index]);
    }
    int submitted = io_uring_submit_and_wait(&ring->ring, (unsigned)count);
    for (int index = 0; index < submitted; index++)
        reap_one(&ring->ring);
    /* The rest would go in with the next batch. */
    if (submitted != (int)count)
        discard_ring_close(ring);
}
#else
void discard_ring_open(struct discard_ring *ring)
{
    (void)ring;
}

void discard_ring_close(struct discard_ring *ring)
{
    (void)ring;
}

static void discard_through(struct discard_ring *ring, struct discard *discards, size_t count)
{
    (void)ring, (void)discards, (void)count;
}
#endif

void discard_all(struct discard_ring *ring, struct discard *discards, size_t count)
{
    int saved_errno = errno;
    if (ring && ring->open)
        discard_through(ring, discards, count);
    for (struct discard *each = discards; each < discards + count; each++)
        each->done = each->done || memory_discard(each->start, each->size);
    errno = saved_errno;
}
