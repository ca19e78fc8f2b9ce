#include "tests/libgc/fixture.h"

#define MOST (SAMPLES - 20)

typedef GC_REGISTRAR(registrar);

struct node {
    struct node *next;
    struct node *self;
    void *sample;
    size_t number;
    size_t depth;
};

/* By depth in a chain. */
static size_t finalized[3];
static size_t warnings;

static void count(void *object, void *data)
{
    const struct node *node = object;
    REQUIRE(sample_is_intact(node->sample, node->number) && sample_is_intact(data, node->number));
    finalized[node->depth]++;
}

static struct node *node_new(registrar *add, size_t number, size_t depth, struct node *next)
{
    struct node *node = GC_malloc(sizeof *node);
    *node = (struct node){next, NULL, sample_new(number), number, depth};
    add(node, count, sample_new(number), NULL, NULL);
    return node;
}

enum shape {
    CHAIN,
    POINTS_TO_ITSELF,
    RING
};

/* Pairs that all die at once, and only in the caller's collections. */
NOINLINE static void drop_pairs(registrar *first, registrar *second, enum shape shape)
{
    struct node **heads = GC_malloc(SAMPLES * sizeof(void *));
    for (size_t number = 0; number < SAMPLES; number++) {
        struct node *head = node_new(first, number, 0, node_new(second, number, 1, NULL));
        head->self = shape == POINTS_TO_ITSELF ? head : NULL;
        head->next->next = shape == RING ? head : NULL;
        heads[number] = head;
    }
    collect_and_reuse();
    ck_assert_uint_eq(finalized[0] + finalized[1], 0);
    explicit_bzero(heads, SAMPLES * sizeof(void *));
}

NOINLINE static void drop_singles(void)
{
    for (size_t number = 0; number < SAMPLES; number++)
        node_new(GC_register_finalizer, number, 0, NULL);
}

/* So much is young by then that the collection marks it without a minor first. */
FEATURE(what_died_while_collection_was_disabled_is_finalized_by_the_next)
{
    GC_init();
    GC_disable();
    drop_singles();
    void *kept[SAMPLES];
    samples_fill(kept);
    for (size_t bytes = 0; bytes < 80 * MIB; bytes += 256)
        GC_malloc(248);
    GC_enable();
    GC_gcollect();
    ck_assert_uint_gt(finalized[0], MOST);
    collect_and_reuse();
    samples_check(kept);
}

static void check_first_then_second(void)
{
    GC_gcollect();
    ck_assert_uint_gt(finalized[0], MOST);
    ck_assert_uint_eq(finalized[1], 0);
    collect_and_reuse();
    ck_assert_uint_gt(finalized[1], MOST - 20);
    ck_assert_uint_le(finalized[0], SAMPLES);
}

FEATURE(what_a_finalizable_object_reaches_is_finalized_after_it)
{
    drop_pairs(GC_register_finalizer, GC_register_finalizer, CHAIN);
    check_first_then_second();
}

FEATURE(ignore_self_finalizes_an_object_that_points_to_itself)
{
    drop_pairs(GC_register_finalizer_ignore_self, GC_register_finalizer, POINTS_TO_ITSELF);
    check_first_then_second();
}

FEATURE(unreachable_waits_even_for_an_unordered_object)
{
    drop_pairs(GC_register_finalizer_no_order, GC_register_finalizer_unreachable, CHAIN);
    check_first_then_second();
}

FEATURE(no_order_finalizes_a_ring_at_once)
{
    drop_pairs(GC_register_finalizer_no_order, GC_register_finalizer_no_order, RING);
    GC_gcollect();
    ck_assert(finalized[0] > MOST && finalized[1] > MOST);
}

static void count_warning(char *format, GC_word argument)
{
    warnings += strstr(format, "Finalization cycle") && GC_base((void *)argument);
}

FEATURE(an_ordered_ring_is_never_finalized_and_draws_a_warning)
{
    GC_init();
    GC_set_warn_proc(count_warning);
    drop_pairs(GC_register_finalizer, GC_register_finalizer, RING);
    collect_and_reuse();
    ck_assert_uint_eq(finalized[0] + finalized[1], 0);
    ck_assert_uint_gt(warnings, 0);
}

static size_t notices;

static void notice(void)
{
    notices++;
}

FEATURE(on_demand_finalizers_wait_with_their_objects_intact)
{
    GC_init();
    GC_set_finalize_on_demand(1);
    GC_set_finalizer_notifier(notice);
    drop_pairs(GC_register_finalizer_no_order, GC_register_finalizer_no_order, CHAIN);
    ck_assert(!notices && !GC_should_invoke_finalizers());
    GC_gcollect();
    ck_assert(notices == 1 && GC_should_invoke_finalizers());
    collect_and_reuse();
    ck_assert_uint_eq(finalized[0], 0);
    int run = GC_invoke_finalizers();
    ck_assert_uint_eq(run, finalized[0] + finalized[1]);
    ck_assert(run > 2 * MOST && !GC_should_invoke_finalizers());
}

/* Nothing here lives long enough to fill the old generation. */
FEATURE(allocation_alone_runs_finalizers_of_young_garbage)
{
    for (size_t number = 0; number < 100; number++)
        node_new(GC_register_finalizer, number, 0, NULL);
    for (int rounds = 0; finalized[0] < 80; rounds++) {
        REQUIRE(rounds < 1000);
        make_garbage();
    }
}

FEATURE(a_finalizer_is_replaced_and_removed)
{
    finalizer_fn *former = count;
    void *data = &data;
    void *object = GC_malloc(8);
    GC_register_finalizer(object, count, finalized, &former, &data);
    ck_assert(!former && !data);
    GC_register_finalizer_no_order(object, count, &warnings, &former, &data);
    ck_assert(former == count && data == finalized);
    GC_register_finalizer(object, NULL, NULL, &former, &data);
    ck_assert(former == count && data == &warnings);
    GC_register_finalizer(object, NULL, NULL, &former, &data);
    ck_assert(!former && !data);

    drop_pairs(GC_register_finalizer, GC_register_finalizer, CHAIN);
    GC_finalize_all();
    ck_assert(finalized[0] == SAMPLES && finalized[1] == SAMPLES);
}

static void *revived[SAMPLES];
static int nesting;

static void revive_and_allocate(void *object, void *number)
{
    REQUIRE(++nesting < 100);
    revived[(size_t)number] = object;
    GC_malloc_atomic(20 * KIB);
    nesting--;
}

NOINLINE static void drop_samples(void **short_links, void **long_links)
{
    for (size_t number = 0; number < SAMPLES; number++) {
        void *sample = sample_new(number);
        GC_register_finalizer(sample, revive_and_allocate, (void *)number, NULL, NULL);
        short_links[number] = long_links[number] = (void *)1;
        REQUIRE(GC_general_register_disappearing_link(&short_links[number], sample) == GC_SUCCESS);
        REQUIRE(GC_register_long_link(&long_links[number], sample) == GC_SUCCESS);
    }
}

FEATURE(short_links_go_before_a_finalizer_revives_and_long_links_after)
{
    static void *short_links[SAMPLES];
    static void *long_links[SAMPLES];
    drop_samples(short_links, long_links);
    GC_gcollect();
    collect_and_reuse();
    ck_assert_uint_gt(count_dead(short_links), MOST);
    for (size_t number = 0; number < SAMPLES; number++)
        REQUIRE(long_links[number] &&
                (short_links[number] || sample_is_intact(revived[number], number)));
    explicit_bzero(revived, sizeof revived);
    GC_gcollect();
    ck_assert_uint_gt(count_dead(long_links), MOST - 20);
}

FEATURE(links_are_moved_and_unregistered)
{
    void **slots = GC_malloc(SAMPLES * sizeof *slots);
    static void *moved[SAMPLES];
    samples_fill(slots);
    void **links = watch_all(slots);
    void **dropped = watch_all(slots);
    ck_assert_int_eq(GC_general_register_disappearing_link(&links[0], slots[0]), GC_DUPLICATE);
    ck_assert_int_eq(GC_move_disappearing_link(&links[0], &links[1]), GC_DUPLICATE);
    ck_assert_int_eq(GC_move_disappearing_link(&links[0], &links[0]), GC_SUCCESS);
    ck_assert_int_eq(GC_move_disappearing_link(&moved[0], &moved[1]), GC_NOT_FOUND);
    for (size_t number = 0; number < SAMPLES; number++) {
        moved[number] = (void *)1;
        REQUIRE(GC_move_disappearing_link(&links[number], &moved[number]) == GC_SUCCESS);
        REQUIRE(GC_unregister_disappearing_link(&dropped[number]) == 1);
        REQUIRE(GC_unregister_disappearing_link(&dropped[number]) == 0);
    }
    collect_and_reuse();
    ck_assert_uint_eq(count_dead(moved), 0);
    explicit_bzero(slots, SAMPLES * sizeof *slots);
    allocate_until_collection();
    allocate_until_collection();
    ck_assert_uint_gt(count_dead(moved), MOST);
    ck_assert_uint_eq(count_dead(links) + count_dead(dropped), 0);
}

/* Clearing it later would write into whatever has taken its holder's place. */
FEATURE(a_link_in_a_dead_object_is_forgotten)
{
    void **targets = GC_malloc(SAMPLES * sizeof *targets);
    void **successors = GC_malloc(8 * SAMPLES * sizeof *successors);
    samples_fill(targets);
    for (size_t number = 0; number < SAMPLES; number++)
        GC_general_register_disappearing_link(GC_malloc(SAMPLE_SIZE), targets[number]);
    for (size_t batch = 0; batch < 8; batch++) {
        samples_fill(successors + batch * SAMPLES);
        batch < 4 ? make_garbage() : GC_gcollect();
    }
    explicit_bzero(targets, SAMPLES * sizeof *targets);
    GC_gcollect();
    for (size_t batch = 0; batch < 8; batch++)
        samples_check(successors + batch * SAMPLES);
}

static void count_closed(void *object, void *data)
{
    REQUIRE(*(size_t *)object == 42);
    ++*(size_t *)data;
}

OUR_FEATURE(finalized_malloc_runs_its_closure)
{
    static const struct GC_finalizer_closure closure = {count_closed, finalized};
    GC_init_finalized_malloc();
    for (size_t number = 0; number < SAMPLES; number++)
        *(size_t *)GC_finalized_malloc(sizeof(size_t), &closure) = 42;
    for (size_t number = 0; number < SAMPLES; number++)
        GC_free(GC_finalized_malloc(sizeof(size_t), &closure));
    GC_gcollect();
    ck_assert(finalized[0] > MOST && finalized[0] <= SAMPLES);
}

static size_t open_files;

static void close_file(void *object, void *data)
{
    (void)object, (void)data;
    open_files--;
}

/* However slowly the cycles go. Each would hold a descriptor. */
OUR_DEFAULT(finalizers_of_a_small_heap_keep_up_with_a_limit_of_1024_files)
{
    for (int file = 0; file < 20000; file++) {
        GC_register_finalizer(GC_malloc(32), close_file, NULL, NULL, NULL);
        REQUIRE(++open_files < 1000);
        GC_malloc_atomic(8 * KIB);
    }
}
