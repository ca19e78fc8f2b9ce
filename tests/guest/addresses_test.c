/* A heap takes addresses and commits memory as it grows, and no more than it uses. */
#include "gc/collect/collector.h"
#include "tests/guest/calls.h"
#include "tests/guest/process.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define PIECE (MEGABYTE / 16)

static size_t add_megabytes(struct ramp_handle *list, size_t most)
{
    size_t pieces = 0;
    for (void **piece; pieces < most * 16 && (piece = ramp_alloc_sized(self, array_layout, PIECE));
         pieces++) {
        piece[0] = ramp_handle_get(self, list);
        ramp_handle_set(self, list, piece);
    }
    return pieces / 16;
}

static const char *const ways[] = {"roots=precise", "roots=precise,dirty=kernel"};

TEST_LOOP(only_what_is_in_use_is_committed_or_dumped, COUNT_OF(ways))
{
    NEEDS_OWN_PROCESS();
    size_t addresses = process_figure("VmSize:");
    size_t dumped = process_dumped_bytes();
    size_t mappings = process_mappings();
    open_heap_with(fixture_config(ways[_i]));
    ck_assert_uint_lt(process_figure("VmSize:"), addresses + 4 * KIB);
    struct ramp_handle *list = ramp_handle_new(self, NULL);
    for (int burst = 0; burst < 2; burst++) {
        ck_assert_uint_eq(add_megabytes(list, 400), 400);
        ck_assert_uint_lt(process_mappings(), mappings + 60);
        struct ramp_handle *last = ramp_pin(self, new_list(self, 10));
        ramp_handle_set(self, list, NULL);
        ramp_heap_notify(heap, RAMP_NOTICE_BACKGROUND);
        REST_UNTIL(process_dumped_bytes() < dumped + 64 * MEGABYTE);
        check_list(ramp_handle_get(self, last), 10);
    }
    close_heap();
}

TEST_LOOP(a_small_program_that_locks_all_memory_stays_small, 2)
{
    NEEDS_OWN_PROCESS();
    size_t before = process_figure("VmSize:");
    if (_i)
        open_heap_with(fixture_config(NULL));
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        SKIP("the limit on locked memory is too low for the test itself");
    if (!_i)
        open_heap_with(fixture_config(NULL));
    make_garbage(self, 32 * MEGABYTE);
    ck_assert_uint_lt(process_figure("VmLck:"), before + 5 * KIB);
    close_heap();
}

/* Either quota, set before the heap is created or after. */
TEST_LOOP(a_quota_goes_to_malloc_or_the_heap_as_they_need_it, 4)
{
    NEEDS_OWN_PROCESS();
    if (_i % 2)
        open_heap_with(fixture_config("roots=precise"));
    process_limit(_i / 2 ? RLIMIT_DATA : RLIMIT_AS, 512 * MEGABYTE);
    if (_i % 2 == 0)
        open_heap_with(fixture_config("roots=precise"));
    struct ramp_handle *list = ramp_handle_new(self, NULL);
    ck_assert_uint_eq(add_megabytes(list, 20), 20);
    void *own = process_take(350 * MEGABYTE);
    ck_assert_uint_lt(add_megabytes(list, 200), 150);
    ck_assert_int_eq(errno, ENOMEM);
    process_give_back(own, 350 * MEGABYTE);
    ck_assert_uint_eq(add_megabytes(list, 250), 250);
    ck_assert_ptr_null(ramp_alloc_sized(self, bytes_layout, 4096 * MEGABYTE));
    for (int round = 0; round < 10; round++) {
        ramp_handle_set(self, list, NULL);
        ck_assert_uint_eq(add_megabytes(list, 300), 300);
        check_list(new_list(self, 100000), 100000);
    }
    close_heap();
}

TEST(a_given_limit_that_no_addresses_can_be_had_for_is_an_error)
{
    NEEDS_OWN_PROCESS();
    process_limit(RLIMIT_AS, 1024 * MEGABYTE);
    char error[256];
    struct ramp_heap_config config = fixture_config("heap_limit=16384g");
    ck_assert_ptr_null(ramp_heap_create(&config, error, sizeof error));
    ck_assert_int_eq(errno, ENOMEM);
    ck_assert_str_eq(error, "cannot reserve addresses for a heap of 16777216 MiB");
}

TEST(a_mapping_in_the_way_is_left_alone)
{
    NEEDS_OWN_PROCESS();
    open_heap("roots=precise");
    char *wanted = space_address(&collector_of(heap)->space->map, 32 * MEGABYTE);
    char *theirs = mmap(wanted, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (theirs != wanted)
        SKIP("in a small address space the heap reserves all of its window");
    *theirs = 7;
    ck_assert_uint_eq(add_megabytes(ramp_handle_new(self, NULL), 64), 31);
    close_heap();
    ck_assert_int_eq(*theirs, 7);
}

TEST(heaps_never_share_addresses_however_many_there_are)
{
    NEEDS_OWN_PROCESS();
    static struct ramp_heap *heaps[2000];
    struct ramp_heap_config config = fixture_config("heap_limit=16m");
    for (int each = 0; each < COUNT_OF(heaps); each++) {
        REQUIRE(heaps[each] = ramp_heap_create(&config, NULL, 0));
        const struct window *new = &collector_of(heaps[each])->space->commitment.window;
        for (int other = 0; other < each; other++) {
            const struct window *old = &collector_of(heaps[other])->space->commitment.window;
            REQUIRE(new->start >= old->start + old->size || old->start >= new->start + new->size);
        }
    }
    for (int each = 0; each < COUNT_OF(heaps); each++)
        REQUIRE(ramp_heap_destroy(heaps[each]) == 0);
}

TEST(hashes_last_even_if_their_table_is_refused)
{
    open_heap("roots=precise,stress=500,verify=1");
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, 400));
    calls_refuse("mprotect");
    for (struct node *node = ramp_handle_get(self, list); node; node = node->left)
        node->number = ramp_hash(self, node);
    calls_refuse(NULL);
    ck_assert_ptr_null(collector_of(heap)->space->hashes);
    for (int cycle = 0; cycle < 4; cycle++)
        ramp_collect(self, RAMP_MAJOR);
    for (struct node *node = ramp_handle_get(self, list); node; node = node->left)
        REQUIRE(node->number == ramp_hash(self, node));
    close_heap();
}

TEST(huge_pages_have_the_size_that_goes_with_the_page_size)
{
    const size_t limit = 4099 * MEGABYTE;
    struct huge_range range = huge_pages_for(4 * KIB, limit);
    ck_assert(range.page == 2 * MEGABYTE && range.from == 16 * MEGABYTE);
    ck_assert_uint_eq(range.to, 4098 * MEGABYTE);
    range = huge_pages_for(16 * KIB, limit);
    ck_assert(range.page == 32 * MEGABYTE && range.from == 256 * MEGABYTE);
    ck_assert_uint_eq(range.to, 4096 * MEGABYTE);
    ck_assert_uint_eq(huge_round_down(&range, 254 * MEGABYTE), 254 * MEGABYTE);
    ck_assert_uint_eq(huge_round_down(&range, 286 * MEGABYTE), 256 * MEGABYTE);
    ck_assert_uint_eq(huge_pages_for(16 * KIB, 256 * MEGABYTE).to, 0);
    ck_assert_uint_eq(huge_pages_for(64 * KIB, limit).to, 0);
}
