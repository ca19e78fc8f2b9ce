/* dirty=kernel, in programs that have no barrier. */
#include "tests/gc/model.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gc/collect/collector.h"
#include "tests/support/text.h"

static void plain_store(struct node **slot, struct node *node)
{
    __atomic_store_n(slot, node, __ATOMIC_RELAXED);
}

static struct node *old_node(void)
{
    struct ramp_handle *pin = ramp_pin(self, new_node(self, 0));
    for (int minor = 0; minor < 3; minor++)
        ramp_collect(self, RAMP_MINOR);
    return ramp_handle_get(self, pin);
}

static void check_plain_stores_are_seen(struct node *old)
{
    for (int round = 0; round < 6; round++) {
        plain_store(&old->left, new_list(self, 100));
        ramp_collect(self, round % 3 ? RAMP_MINOR : RAMP_MAJOR);
        make_garbage(self, MEGABYTE / 4);
        check_list(old->left, 100);
    }
}

TEST_LOOP(the_model_passes, LESS_UNDER_TSAN(8, 3))
{
    if (!model_run((uint64_t)_i * 3, MODEL_KERNEL_TRACKS))
        SKIP(KERNEL_REFUSES);
}

TEST_LOOP(the_model_passes_while_tracking_is_switched_on_and_off, LESS_UNDER_TSAN(8, 3))
{
    if (!model_run((uint64_t)_i * 3 + 1, MODEL_KERNEL_TRACKS | MODEL_SWITCHES_MODES))
        SKIP(KERNEL_REFUSES);
}

TEST(objects_die_young_and_move_and_majors_are_concurrent)
{
    if (!open_kernel_heap("roots=precise,verify=1"))
        SKIP(KERNEL_REFUSES);
    check_plain_stores_are_seen(old_node());
    ck_assert_uint_ge(stat_of("copied_objects"), 600);
    ck_assert_uint_lt(stat_of("old_bytes"), 10000);
    ck_assert_uint_eq(stat_of("kind.major"), 2);
    ck_assert_uint_eq(stat_of("kind.stw_full"), 0);
    close_heap();
}

TEST(a_reference_that_read_puts_in_an_old_object_is_seen)
{
    if (!open_kernel_heap("roots=precise,verify=1"))
        SKIP(KERNEL_REFUSES);
    struct node *old = old_node();
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    void *young = new_list(self, 50);
    ck_assert_int_eq(write(ends[1], &young, sizeof young), sizeof young);
    ck_assert_int_eq(read(ends[0], &old->left, sizeof young), sizeof young);
    ramp_collect(self, RAMP_MINOR);
    ck_assert_ptr_ne(old->left, young);
    check_list(old->left, 50);
    close_heap();
}

static void count_pages(void *count, uintptr_t from, uintptr_t to)
{
    *(size_t *)count += (to - from) / (size_t)getpagesize();
}

static bool is_protected(const void *address)
{
    uintptr_t page = (uintptr_t)address - (uintptr_t)address % (size_t)getpagesize();
    size_t written = 0;
    REQUIRE(tracker_scan(&collector_of(heap)->space->pages.tracker, page,
                         page + (size_t)getpagesize(), count_pages, &written) == 0);
    return !written;
}

TEST(only_what_holds_references_is_protected_and_hot_pages_mostly_are_not)
{
    if (!open_kernel_heap("roots=precise"))
        SKIP(KERNEL_REFUSES);
    char *bytes =
        ramp_handle_get(self, ramp_pin(self, ramp_alloc_sized(self, bytes_layout, MEGABYTE)));
    struct node **array =
        ramp_handle_get(self, ramp_pin(self, ramp_alloc_sized(self, array_layout, MEGABYTE)));
    memset(bytes, 1, MEGABYTE);
    struct node **hot = array + MEGABYTE / 16;
    int times_protected = 0;
    for (int minor = 0; minor < 100; minor++) {
        plain_store(hot, new_node(self, (uint64_t)minor));
        ramp_collect(self, RAMP_MINOR);
        REQUIRE((*hot)->number == (uint64_t)minor);
        times_protected += is_protected(hot);
    }
    ck_assert_int_lt(times_protected, 15);
    ck_assert(is_protected(array + MEGABYTE / 32));
    ck_assert(!is_protected(bytes + MEGABYTE / 2));
    for (int minor = 0; minor < 20; minor++)
        ramp_collect(self, RAMP_MINOR);
    ck_assert(is_protected(hot));
    close_heap();
}

static bool refuse_userfaultfd(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(filter), filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0;
}

TEST(a_refusal_is_in_the_status_and_the_world_is_stopped)
{
    int cause = refuse_userfaultfd() ? EPERM : ENOSYS;
    struct ramp_heap_config config = fixture_config("heap_limit=64m,verify=1");
    config.abilities = RAMP_TOLERATES_MOVING;
    open_heap_with(config);
    ck_assert_uint_eq(stat_of("tracking"), RAMP_TRACKING_OFF);
    ck_assert_uint_eq(stat_of("tracking_refusal"), cause);
    char text[16384];
    ramp_stats_openmetrics(heap, text, sizeof text);
    assert_has(text, "rampgc_dirty{rampgc_dirty=\"off\"} 1");
    check_plain_stores_are_seen(old_node());
    ck_assert_uint_eq(stat_of("kind.major"), 0);
    ck_assert_uint_eq(stat_of("kind.stw_full") - stat_of("escalation.old_growth"), 2);
    close_heap();
}

/* Daemons close every descriptor. With _i they can't be had again, in the middle of marking. */
TEST_LOOP(closing_its_descriptors_loses_nothing, 2)
{
    if (!open_kernel_heap("roots=precise,verify=1,carrier=caller"))
        SKIP(KERNEL_REFUSES);
    struct node *old = old_node();
    struct ramp_handle *ballast = ramp_handle_new(self, new_list(self, 50000));
    ramp_collect_request(heap);
    for (int slice = 0; slice < 3; slice++)
        ck_assert(ramp_collect_slice(self, RAMP_UNLIMITED, 10000));
    plain_store(&old->right, new_list(self, 10));
    close(collector_of(heap)->space->pages.tracker.faults);
    close(collector_of(heap)->space->pages.tracker.pagemap);
    ck_assert(!_i || refuse_userfaultfd());
    ramp_collect(self, RAMP_MINOR);
    plain_store(&old->right->right, ramp_handle_get(self, ballast));
    ramp_handle_free(self, ballast);
    check_plain_stores_are_seen(old);
    check_list(old->right, 10);
    check_list(old->right->right, 50000);
    ck_assert_uint_eq(stat_of("tracking"), _i ? RAMP_TRACKING_OFF : RAMP_TRACKING_KERNEL);
    close_heap();
}
