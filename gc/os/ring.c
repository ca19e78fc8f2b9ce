#include "gc/os/ring.h"

#include "sched/descriptor.h"
#include "sched/sandbox.h"

#if RAMP_URING
/* liburing maps by raw system calls, so ThreadSanitizer can't tell a new ring from a closed one
 * that had the same address. This counter puts the two in order. */
static unsigned rings_closed;

bool ring_open(struct io_uring *ring, unsigned entries)
{
    bool opened = sandbox_permits(CALL_IO_URING) && io_uring_queue_init(entries, ring, 0) == 0;
    (void)__atomic_load_n(&rings_closed, __ATOMIC_ACQUIRE);
    return opened;
}

void ring_raise(struct io_uring *ring)
{
    ring->ring_fd = ring->enter_ring_fd = descriptor_raise(ring->ring_fd);
}

void ring_close(struct io_uring *ring)
{
    __atomic_fetch_add(&rings_closed, 1, __ATOMIC_RELEASE);
    io_uring_queue_exit(ring);
}
#endif
