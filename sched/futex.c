#include "sched/futex.h"

#include "sched/clock.h"

#include <errno.h>
#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's private operations; not every libc ships <linux/futex.h>. */
enum {
    OPERATION_WAIT = 128,
    OPERATION_WAKE = 129,
    OPERATION_WAIT_BITSET = 137,
    OPERATION_WAKE_BITSET = 138
};

static void futex(uint32_t *word, int operation, uint32_t value, const struct timespec *timeout,
                  uint32_t group)
{
    int saved_errno = errno;
    syscall(SYS_futex, word, operation, value, timeout, NULL, group);
    errno = saved_errno;
}

void futex_wait(uint32_t *word, uint32_t expected)
{
    futex(word, OPERATION_WAIT, expected, NULL, 0);
}

void futex_wait_for(uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    struct timespec timeout = clock_timespec(timeout_ns);
    futex(word, OPERATION_WAIT, expected, &timeout, 0);
}

void futex_wake_one(uint32_t *word)
{
    futex(word, OPERATION_WAKE, 1, NULL, 0);
}

void futex_wake_all(uint32_t *word)
{
    futex(word, OPERATION_WAKE, INT_MAX, NULL, 0);
}

void futex_wait_in(uint32_t *word, uint32_t expected, uint32_t group)
{
    futex(word, OPERATION_WAIT_BITSET, expected, NULL, group);
}

void futex_wake_group(uint32_t *word, uint32_t group)
{
    futex(word, OPERATION_WAKE_BITSET, INT_MAX, NULL, group);
}
