#include "sched/futex.h"

#include "tests/support/test.h"

#include <pthread.h>
#include <sched.h>

static uint32_t word;
static uint32_t woken_groups;

static void *sleep_in(void *group)
{
    futex_wait_in(&word, 0, (uint32_t)(uintptr_t)group);
    __atomic_fetch_or(&woken_groups, (uint32_t)(uintptr_t)group, __ATOMIC_RELAXED);
    return NULL;
}

TEST(waking_a_group_leaves_the_others_for_a_plain_wake)
{
    pthread_t threads[2];
    for (uintptr_t index = 0; index < 2; index++)
        ck_assert_int_eq(pthread_create(&threads[index], NULL, sleep_in, (void *)(index + 1)), 0);
    for (int more = 1000; more; more -= __atomic_load_n(&woken_groups, __ATOMIC_RELAXED) != 0) {
        futex_wake_group(&word, 2);
        sched_yield();
    }
    ck_assert_uint_eq(__atomic_load_n(&woken_groups, __ATOMIC_RELAXED), 2);
    while (__atomic_load_n(&woken_groups, __ATOMIC_RELAXED) != 3) {
        futex_wake_one(&word);
        sched_yield();
    }
    for (int index = 0; index < 2; index++)
        pthread_join(threads[index], NULL);
}
