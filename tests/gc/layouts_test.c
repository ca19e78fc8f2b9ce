/* Layouts that share blocks, earn their own, and go away. */
#include "gc/collect/collector.h"
#include "gc/space/cells.h"
#include "tests/gc/fixture.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

/* Of eight words, with its one reference in word `slot`. */
static ramp_layout layout_with_slot(size_t slot, void *data)
{
    struct ramp_layout_spec spec = {sizeof spec, .kind = RAMP_BITMAP,
                                    .references = (uint64_t)1 << slot, .data = data};
    ramp_layout layout;
    REQUIRE(ramp_layout_register(heap, &spec, 8 * sizeof(void *), &layout) == 0);
    return layout;
}

static bool shares_its_block(const void *object)
{
    const struct space *space = collector_of(heap)->space;
    return !class_of_block(space, block_at((uintptr_t)object - space->map.start))->layout;
}

/* Each object's other words hold the same address, as data that must stay as it is. */
TEST_LOOP(a_hundred_thousand_layouts_fit_a_small_heap_and_keep_their_slots, 2)
{
    enum {
        LAYOUTS = 100000
    };
    open_heap("roots=precise,heap_limit=16m,moving=%d", _i);
    struct ramp_handle *chain = ramp_handle_new(self, NULL);
    for (size_t number = 0; number < LAYOUTS; number++) {
        ramp_layout layout = layout_with_slot(number % 7, (void *)number);
        ramp_alloc(self, layout);
        void **object = ramp_alloc(self, layout);
        REQUIRE(object);
        object[number % 7] = ramp_handle_get(self, chain);
        object[7] = object;
        ramp_handle_set(self, chain, object);
    }
    ramp_collect_wait(self, request_compaction());
    ck_assert_uint_lt(stat_of("held_bytes"), (size_t)LAYOUTS * 80);
    size_t moved = 0;
    void **object = ramp_handle_get(self, chain);
    for (size_t number = LAYOUTS; number--; object = object[number % 7]) {
        REQUIRE(ramp_layout_data(self, object) == (void *)number);
        moved += object[7] != object;
    }
    ck_assert_ptr_null(object);
    ck_assert_int_eq(moved > 0, _i);
    close_heap();
}

TEST(a_busy_layout_earns_blocks_of_its_own_and_a_rare_one_does_not)
{
    open_heap("verify=1");
    ramp_layout rare = layout_with_slot(0, NULL);
    ck_assert(shares_its_block(new_node(self, 0)));
    for (int round = 0; round < 100; round++) {
        make_garbage(self, MEGABYTE / 10);
        REQUIRE(shares_its_block(ramp_alloc(self, rare)));
    }
    ck_assert(!shares_its_block(new_node(self, 0)));
    close_heap();
}

static void count_release(void *count)
{
    __atomic_fetch_add((size_t *)count, 1, __ATOMIC_RELAXED);
}

TEST_LOOP(an_unregistered_layout_is_released_after_its_last_object, 2)
{
    size_t releases = 0;
    open_heap("roots=precise,verify=1");
    ramp_layout layout = layout_with_slot(3, &releases);
    for (int made = 0; _i && made < 10000; made++)
        ramp_alloc(self, layout);
    struct ramp_handle *last = ramp_handle_new(self, ramp_alloc(self, layout));
    ck_assert_int_eq(shares_its_block(ramp_handle_get(self, last)), !_i);
    ck_assert_int_eq(ramp_layout_unregister(heap, layout, count_release), 0);
    ck_assert_int_eq(ramp_layout_unregister(heap, layout, count_release), -EINVAL);
    struct node *list = new_list(self, 10);
    ramp_store(self, (void **)ramp_handle_get(self, last) + 3, list);
    ramp_collect(self, RAMP_MAJOR);
    ramp_collect(self, RAMP_MAJOR);
    check_list(((void **)ramp_handle_get(self, last))[3], 10);
    ck_assert_uint_eq(releases, 0);
    ramp_handle_free(self, last);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(releases, 1);
    close_heap();
    ck_assert_uint_eq(releases, 1);
}

enum {
    UNREGISTERED = 100
};

static sem_t release_began;
static sem_t release_may_end;

static void hold_up_first_release(void *count)
{
    if (__atomic_fetch_add((size_t *)count, 1, __ATOMIC_RELAXED))
        return;
    sem_post(&release_began);
    sem_wait(&release_may_end);
}

static void *await_release(void *unused)
{
    sem_wait(&release_began);
    return unused;
}

/* Returns the highest of their ids, with the bridge thread inside the first `released`. */
static uint32_t begin_releasing_layouts(size_t *releases)
{
    sem_init(&release_began, 0, 0);
    sem_init(&release_may_end, 0, 0);
    open_heap("roots=precise");
    ramp_layout layout;
    for (int made = 0; made < UNREGISTERED; made++) {
        layout = layout_with_slot(0, releases);
        REQUIRE(ramp_layout_unregister(heap, layout, hold_up_first_release) == 0);
    }
    ramp_collect_request(heap);
    ramp_run_blocked(self, await_release, NULL);
    return layout.id;
}

TEST(an_id_is_not_given_out_again_while_its_layout_is_being_released)
{
    size_t releases = 0;
    uint32_t highest = begin_releasing_layouts(&releases);
    ck_assert_uint_gt(layout_with_slot(0, NULL).id, highest);
    sem_post(&release_may_end);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(releases, UNREGISTERED);
    close_heap();
}

TEST_LOOP(the_child_of_a_fork_releases_the_layouts_that_were_still_to_come, 2)
{
    SKIP_UNLESS_FORK_WORKS();
    size_t releases = 0;
    begin_releasing_layouts(&releases);
    pid_t child = fork_test();
    if (!child) {
        if (_i)
            ramp_collect(self, RAMP_MAJOR);
        else
            close_heap();
        _exit(releases != UNREGISTERED);
    }
    sem_post(&release_may_end);
    await_child(self, child);
    close_heap();
    ck_assert_uint_eq(releases, UNREGISTERED);
}

TEST(layouts_that_come_and_go_use_their_ids_again)
{
    size_t releases = 0;
    open_heap("roots=precise");
    uint32_t first = layout_with_slot(0, NULL).id;
    for (int round = 0; round < 20; round++) {
        for (size_t made = 0; made < 500; made++) {
            ramp_layout layout = layout_with_slot(made % 8, &releases);
            REQUIRE(layout.id <= first + 500 && ramp_alloc(self, layout));
            REQUIRE(ramp_layout_unregister(heap, layout, count_release) == 0);
        }
        ramp_collect(self, RAMP_MAJOR);
    }
    ck_assert_uint_eq(releases, 10000);
    close_heap();
}

TEST_LOOP(a_busy_layouts_id_may_go_to_a_medium_or_large_one, 2)
{
    const size_t size = _i ? 100000 : 10000;
    open_heap("roots=precise,verify=1");
    ramp_layout busy = layout_with_slot(0, NULL);
    for (int made = 0; made < 10000; made++)
        ramp_alloc(self, busy);
    ck_assert_int_eq(ramp_layout_unregister(heap, busy, NULL), 0);
    ramp_collect(self, RAMP_MAJOR);
    ramp_layout layout;
    struct ramp_layout_spec leaf = {.struct_size = sizeof leaf};
    ck_assert_int_eq(ramp_layout_register(heap, &leaf, size, &layout), 0);
    ck_assert_uint_eq(layout.id, busy.id);
    char *kept = ramp_handle_get(self, ramp_pin(self, memset(ramp_alloc(self, layout), 7, size)));
    ramp_collect(self, RAMP_MINOR);
    ck_assert(ramp_alloc(self, layout) != kept && kept[0] == 7 && kept[size - 1] == 7);
    close_heap();
}

TEST_LOOP(unregistered_layouts_bring_on_the_majors_that_free_them, 2)
{
    size_t releases = 0;
    open_heap("roots=precise,carrier=%s", _i ? "caller" : "bridge");
    for (size_t made = 0; made < 50000; made++) {
        ramp_layout layout = layout_with_slot(0, &releases);
        for (int objects = 0; objects < 20; objects++)
            ramp_alloc(self, layout);
        REQUIRE(ramp_layout_unregister(heap, layout, count_release) == 0);
    }
    ramp_collect_wait(self, major_pending_ticket(collector_of(heap)));
    ck_assert_uint_gt(__atomic_load_n(&releases, __ATOMIC_RELAXED), 4000);
    ck_assert_uint_le(stat_of("kind.major"), 50000 / 4096 + 1);
    close_heap();
}

TEST(layouts_that_are_each_busy_for_a_moment_mostly_go_on_sharing)
{
    open_heap("roots=precise");
    for (int made = 0; made < 500; made++) {
        ramp_layout layout = layout_with_slot(0, NULL);
        for (int objects = 0; objects < 1500; objects++)
            ramp_alloc(self, layout);
        ramp_handle_new(self, ramp_alloc(self, layout));
    }
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_lt(stat_of("held_bytes"), 2 * MEGABYTE);
    close_heap();
}
