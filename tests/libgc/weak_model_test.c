/* Random finalizers and links against what the program knows to be alive, while cycles of every
 * kind run and the mode changes. */
#include "tests/libgc/fixture.h"

#define SLOTS ((size_t)20000)
#define STEPS (TEST_PLAIN_BUILD ? 600000 : 100000)

struct item {
    size_t serial;
    struct item *older; /* that it keeps alive */
    void **links;       /* to itself, short and long, in an object that is not scanned */
};

static struct item **table;
static unsigned char *runs;
static size_t serials;
static size_t finalized;

static void finalize(void *object, void *data)
{
    const struct item *item = object;
    REQUIRE(sample_is_intact(data, item->serial) && !runs[item->serial]++);
    REQUIRE(!item->links[0] && item->links[1] == item);
    REQUIRE(!item->older || !runs[item->older->serial]);
    finalized++;
}

static void replace(size_t slot)
{
    struct item *item = GC_malloc(sizeof *item);
    struct item *other = table[(size_t)random() % SLOTS];
    *item = (struct item){++serials, other && !other->older && random() % 4 == 0 ? other : NULL,
                          GC_malloc_atomic(2 * sizeof(void *))};
    item->links[0] = item->links[1] = item;
    REQUIRE(GC_general_register_disappearing_link(&item->links[0], item) == GC_SUCCESS);
    REQUIRE(GC_register_long_link(&item->links[1], item) == GC_SUCCESS);
    GC_register_finalizer(item, finalize, sample_new(item->serial), NULL, NULL);
    table[slot] = item;
}

static void check(const struct item *item)
{
    for (; item; item = item->older)
        REQUIRE(!runs[item->serial] && item->links[0] == item && item->links[1] == item);
}

static void run_model(void)
{
    table = GC_malloc(SLOTS * sizeof(void *));
    runs = GC_malloc_atomic(STEPS + 1);
    memset(runs, 0, STEPS + 1);
    for (size_t step = 0; step < STEPS; step++) {
        /* By turns most die old, and most die young. */
        size_t slot = (size_t)random() % (step / (STEPS / 6) % 2 ? 50 : SLOTS);
        struct item *item = table[(size_t)random() % SLOTS];
        check(item);
        if (item && step % 8 == 0)
            GC_register_finalizer(item, finalize, sample_new(item->serial), NULL, NULL);
        if (step % 5000 == 0)
            GC_start_incremental_collection();
        replace(slot);
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        check(table[slot]);
    GC_gcollect();
    GC_gcollect();
    ck_assert_uint_gt(finalized, STEPS - 2 * SLOTS);
}

OUR_FEATURE(nothing_live_is_finalized_or_unlinked_and_the_dead_go_in_order)
{
    run_model();
}

OUR_DEFAULT(the_same_holds_while_cost_chooses_the_mode)
{
    setenv("RAMPGC_OPTIONS", "verify=1,poison=1", true);
    run_model();
}
