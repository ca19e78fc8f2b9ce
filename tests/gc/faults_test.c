/* The tools against stale references must catch an embedder's mistakes, and say where they are. */
#include "gc/os/sanitizer.h"
#include "gc/space/blocks.h"
#include "tests/gc/fixture.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static char expected[256];

static void compare_and_exit(const char *message, void *data)
{
    (void)data;
    ck_assert_msg(fnmatch(expected, message, 0) == 0, "%s", message);
    _exit(0);
}

static struct node *open_with_old_list(const char *options, size_t length)
{
    struct ramp_heap_config config = fixture_config(options);
    config.on_fault = compare_and_exit;
    open_heap_with(config);
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, length));
    ramp_collect(self, RAMP_MINOR);
    return ramp_handle_get(self, list);
}

#define VERIFIED "heap_limit=64m,roots=precise,verify=1,carrier=caller"

TEST(a_missed_barrier_to_a_young_object_is_named)
{
    struct node *old = open_with_old_list(VERIFIED, 1);
    old->right = new_node(self, 0);
    snprintf(expected, sizeof expected,
             "missed barrier: heap 1, cycle 2 (minor), *: word 1 of object %p (layout node) holds "
             "%p, a young object*",
             (void *)old, (void *)old->right);
    ramp_collect(self, RAMP_MINOR);
    ck_abort_msg("not caught");
}

TEST(a_missed_barrier_behind_the_marker_is_named)
{
    struct node *head = open_with_old_list(VERIFIED, 5000);
    ramp_collect_request(heap);
    ramp_collect_slice(self, RAMP_UNLIMITED, 5000);
    struct node *cut = head;
    while (cut->number != 1)
        cut = cut->left;
    head->right = cut->left;
    ramp_store(self, &cut->left, NULL);
    snprintf(expected, sizeof expected,
             "missed barrier: heap 1, cycle 2 (major), after marking: word 1 of object %p *",
             (void *)head);
    ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED);
    ck_abort_msg("not caught");
}

TEST_LOOP(a_stale_reference_is_named_in_an_object_or_a_root, 2)
{
    struct node *old = open_with_old_list(VERIFIED, 1);
    struct node *stale = new_node(self, 0);
    ramp_collect(self, RAMP_MINOR);
    if (_i)
        ramp_handle_new(self, stale);
    else
        ramp_store(self, &old->left, stale);
    snprintf(expected, sizeof expected,
             "dangling reference: heap 1, cycle 3 (minor), *: %s holds %p, *",
             _i ? "the root at *" : "word 0 of object * (layout node)", (void *)stale);
    ramp_collect(self, RAMP_MINOR);
    ck_abort_msg("not caught");
}

static struct node *evacuated_node(const char *options)
{
    open_heap("roots=precise,%s", options);
    struct node *stale = new_node(self, 7);
    ramp_handle_new(self, stale);
    ramp_collect(self, RAMP_MINOR);
    return stale;
}

TEST(with_poison_evacuated_memory_is_inaccessible_and_not_reused)
{
    if ((size_t)sysconf(_SC_PAGESIZE) > BLOCK_SIZE)
        SKIP("a page is larger than a block");
    struct node *stale = evacuated_node("poison=1,nursery=256k");
    make_garbage(self, 4 * MEGABYTE);
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    /* The kernel reports what would be a crash. The raw call keeps sanitizers out of it. */
    ck_assert_int_eq(syscall(SYS_write, ends[1], stale, 1), -1);
    ck_assert_int_eq(errno, EFAULT);
    close_heap();
}

TEST(with_poison_a_dead_cell_beside_a_live_one_holds_the_pattern)
{
    open_heap("roots=precise,poison=1");
    struct node *dead = new_node(self, 7);
    ramp_pin(self, new_node(self, 8));
    ramp_collect(self, RAMP_MINOR);
    unpoison(dead, sizeof *dead);
    ck_assert_uint_eq(dead->number, 0xdbdbdbdbdbdbdbdb);
    close_heap();
}

__attribute__((weak)) int __asan_address_is_poisoned(const volatile void *address);

TEST(address_sanitizer_is_told_of_evacuated_and_swept_objects)
{
    if (!under_asan())
        SKIP("this build has no AddressSanitizer");
    ck_assert(__asan_address_is_poisoned(evacuated_node("poison=0")));
    struct ramp_handle *handle = ramp_handle_new(self, new_node(self, 8));
    ramp_collect(self, RAMP_MINOR);
    struct node *old = ramp_handle_get(self, handle);
    ck_assert(!__asan_address_is_poisoned(old));
    ramp_handle_free(self, handle);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert(__asan_address_is_poisoned(old));
    close_heap();
}

TEST(stress_collects_every_n_allocations)
{
    open_heap("stress=10,carrier=caller");
    check_list(new_list(self, 150), 150);
    ck_assert_uint_eq(stat_of("kind.minor"), 15);
    check_list(new_list(self, 10), 10);
    while (ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED))
        continue;
    ck_assert_uint_eq(stat_of("trigger.stress"), 16);
    ck_assert_uint_eq(stat_of("escalation.stress"), 1);
    close_heap();
}
