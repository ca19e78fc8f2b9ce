/* What one pause does is bounded, however much of a kind of root there is. With carrier=caller the
 * budgets are in bytes, so the counts are the same on any machine. */
#include "gc/collect/collector.h"
#include "tests/gc/fixture.h"

#include <stdlib.h>

enum {
    MANY = 200000
};

static size_t finalized;

static void count_finalized(struct ramp_mutator *mutator, void *object, void *data)
{
    (void)mutator, (void)data;
    REQUIRE(((struct node *)object)->number == 7);
    finalized++;
}

static size_t segments_of(enum record_kind kind)
{
    size_t count = 0;
    for (const struct record_segment *each = collector_of(heap)->refs->tables[kind].segments; each;
         each = each->next)
        count++;
    return count;
}

static size_t handles_seen;
static size_t most_handles_in_a_pause;

static void note_handles(struct collector *collector, enum cycle_point point,
                         const struct cycle *cycle)
{
    (void)collector;
    if (point == BEFORE_MINOR)
        handles_seen = cycle->roots[ROOT_HANDLE];
    else if (point == AFTER_MINOR || point == AFTER_MARKING)
        most_handles_in_a_pause =
            max_size(most_handles_in_a_pause, cycle->roots[ROOT_HANDLE] - handles_seen);
}

TEST(pauses_visit_only_the_handles_that_were_lately_written)
{
    open_heap("roots=precise,carrier=caller");
    struct ramp_handle *middle = NULL;
    for (size_t number = 0; number < MANY; number++) {
        struct ramp_handle *handle = ramp_handle_new(self, new_node(self, number));
        middle = number == MANY / 2 ? handle : middle;
    }
    ramp_collect(self, RAMP_MAJOR);
    collector_of(heap)->reached = note_handles;
    ramp_collect_request(heap);
    do
        ramp_handle_set(self, middle, new_list(self, 3));
    while (ramp_collect_slice(self, RAMP_UNLIMITED, 100000));
    check_list(ramp_handle_get(self, middle), 3);
    ck_assert_uint_ge(stat_of("live_bytes"), (MANY - 1) * sizeof(struct node));
    ck_assert(most_handles_in_a_pause > 0 && most_handles_in_a_pause < 1000);
    close_heap();
}

TEST(the_records_of_handles_and_finalizers_are_given_back)
{
    open_heap("roots=precise,verify=0");
    struct ramp_handle **handles = calloc(MANY, sizeof(struct ramp_handle *));
    struct ramp_finalizer **finalizers = calloc(MANY, sizeof(struct ramp_finalizer *));
    for (size_t index = 0; index < MANY; index++) {
        handles[index] = ramp_handle_new(self, new_node(self, 7));
        finalizers[index] =
            ramp_finalizer_add(self, ramp_handle_get(self, handles[index]), count_finalized, NULL);
    }
    ck_assert(segments_of(RECORD_HANDLE) > 20 && segments_of(RECORD_FINALIZER) > 20);
    for (size_t index = 0; index < MANY; index++)
        ramp_handle_free(self, handles[index]);
    ramp_collect(self, RAMP_MAJOR);
    for (size_t index = 0; index < MANY; index++)
        ramp_finalizer_cancel(self, finalizers[index]);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert(segments_of(RECORD_HANDLE) <= 1 && segments_of(RECORD_FINALIZER) <= 1);
    ck_assert_uint_eq(ramp_finalizers_run(self, SIZE_MAX), 0);
    free(handles);
    free(finalizers);
    close_heap();
}

TEST(young_finalizers_fall_due_at_the_next_minor_and_take_no_lock_each)
{
    open_heap("roots=precise");
    for (size_t made = 0; made < 5 * (size_t)MANY; made++) {
        REQUIRE(ramp_finalizer_add(self, new_node(self, 7), count_finalized, NULL));
        if (made % 1000 == 0)
            ramp_finalizers_run(self, SIZE_MAX);
    }
    ramp_collect(self, RAMP_MINOR);
    ramp_finalizers_run(self, SIZE_MAX);
    ck_assert_uint_eq(finalized, 5 * (size_t)MANY);
    ck_assert_uint_eq(stat_of("kind.major"), 0);
    ck_assert_uint_lt(stat_of("held_bytes"), 4 * MEGABYTE);
    ck_assert_uint_lt(stat_of("locks_taken"), finalized / 20);
    close_heap();
}

static size_t visits_in_pause[4096];

static void visit_counted(struct ramp_visitor *visitor, void *slot)
{
    if (collector_of(heap)->world->stopping)
        visits_in_pause[collector_of(heap)->stats.pauses.count % COUNT_OF(visits_in_pause)]++;
    ramp_visit(visitor, slot);
}

static size_t most_visits_in_a_pause(void)
{
    size_t most = 0;
    for (int pause = 0; pause < COUNT_OF(visits_in_pause); pause++)
        most = max_size(most, visits_in_pause[pause]);
    memset(visits_in_pause, 0, sizeof visits_in_pause);
    return most;
}

static void trace_outside(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)size, (void)data;
    if (*(void **)object)
        visit_counted(visitor, *(void **)object);
}

TEST(outside_slots_are_scanned_a_few_in_each_pause_and_what_they_hold_outside_pauses)
{
    open_heap("roots=precise,carrier=caller,moving=0");
    ramp_sized_layout layout = sized_layout((struct ramp_layout_spec){
        .kind = RAMP_TRACED, .flags = RAMP_OUTSIDE_SLOTS, .trace = trace_outside});
    struct node **slots = calloc(MANY, sizeof(struct node *));
    for (size_t index = 0; index < MANY; index++) {
        void **owner = ramp_alloc_sized(self, layout, 16);
        ramp_handle_new(self, owner);
        *owner = &slots[index];
        slots[index] = new_list(self, 2);
        ramp_dirty(self, owner);
    }
    ramp_collect(self, RAMP_MAJOR);
    most_visits_in_a_pause();
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_lt(most_visits_in_a_pause(), MANY / 8);
    ck_assert_uint_eq(stat_of("live_bytes"), MANY * (16 + 2 * sizeof(struct node)));
    close_heap();
    free(slots);
}

static void trace_all_words(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)data;
    for (size_t word = 0; word < size / sizeof(void *); word++)
        visit_counted(visitor, (void **)object + word);
}

TEST(a_store_into_a_huge_traced_object_costs_no_pause_a_call_of_its_callback)
{
    open_heap("roots=precise,carrier=caller");
    ramp_sized_layout layout =
        sized_layout((struct ramp_layout_spec){.kind = RAMP_TRACED, .trace = trace_all_words});
    struct node **table = ramp_alloc_sized(self, layout, MANY * sizeof(void *));
    ramp_handle_new(self, table);
    ramp_collect(self, RAMP_MAJOR);
    most_visits_in_a_pause();
    for (size_t round = 0; round < 100; round++) {
        struct node *list = new_list(self, round + 1);
        ramp_store(self, &table[round * 1999], list);
        ramp_collect(self, round % 10 ? RAMP_MINOR : RAMP_MAJOR);
    }
    ck_assert_uint_eq(most_visits_in_a_pause(), 0);
    for (size_t round = 0; round < 100; round++)
        check_list(table[round * 1999], round + 1);
    close_heap();
}

TEST(a_pause_leaves_a_huge_traced_object_to_the_marker)
{
    open_heap("roots=precise,carrier=caller");
    ramp_sized_layout layout =
        sized_layout((struct ramp_layout_spec){.kind = RAMP_TRACED, .trace = trace_all_words});
    ramp_handle_new(self, ramp_alloc_sized(self, layout, 8 * MEGABYTE));
    make_garbage(self, MEGABYTE);
    while (ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED))
        continue;
    ck_assert_uint_ge(stat_of("live_bytes"), 8 * MEGABYTE);
    ck_assert_uint_eq(most_visits_in_a_pause(), 0);
    close_heap();
}

TEST(survivors_that_a_huge_traced_object_pins_are_packed_into_holes)
{
    const size_t slots = MANY / 4;
    open_heap("roots=precise,carrier=caller");
    ramp_sized_layout layout =
        sized_layout((struct ramp_layout_spec){.kind = RAMP_TRACED, .trace = trace_all_words});
    struct node **table = ramp_alloc_sized(self, layout, slots * sizeof(void *));
    ramp_handle_new(self, table);
    unsigned seed = 1;
    for (size_t round = 0; round < 20 * slots; round++) {
        make_garbage(self, 20 * sizeof(struct node));
        struct node *node = new_node(self, round);
        ramp_store(self, &table[rand_r(&seed) % slots], node);
    }
    ck_assert_uint_lt(stat_of("held_bytes"), 16 * MEGABYTE);
    close_heap();
}

static void trace_outside_table(void *object, size_t size, struct ramp_visitor *visitor,
                                void *table)
{
    (void)object, (void)size;
    trace_all_words(table, MANY / 8 * sizeof(void *), visitor, NULL);
}

TEST(compaction_counts_the_outside_slots_that_it_has_to_visit_again)
{
    static struct node *table[MANY / 8];
    open_heap("roots=precise,carrier=caller");
    ramp_sized_layout layout = sized_layout((struct ramp_layout_spec){.kind = RAMP_TRACED,
                                                                      .flags = RAMP_OUTSIDE_SLOTS,
                                                                      .trace = trace_outside_table,
                                                                      .data = table});
    void *owner = ramp_handle_get(self, ramp_pin(self, ramp_alloc_sized(self, layout, 16)));
    for (int slot = 0; slot < COUNT_OF(table); slot++) {
        table[slot] = new_list(self, 4);
        ramp_dirty(self, owner);
    }
    ramp_collect(self, RAMP_MINOR);
    for (int slot = 0; slot < COUNT_OF(table); slot++)
        table[slot]->left = NULL;
    most_visits_in_a_pause();
    ramp_collect_wait(self, request_compaction());
    ck_assert_uint_gt(stat_of("evacuated_bytes"), 0);
    ck_assert_uint_le(most_visits_in_a_pause(), 6 * (size_t)COUNT_OF(table));
    for (int slot = 0; slot < COUNT_OF(table); slot++)
        REQUIRE(table[slot]->number == 3);
    close_heap();
}
