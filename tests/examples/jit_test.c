/* Allocates, stores and polls as generated code would: by the numbers in docs/embed/jit.md, which
 * are read from that page, and with none of the header's structs or inline functions. */
#include "tests/gc/fixture.h"
#include "tests/support/command.h"
#include "tests/support/text.h"

#include <stdio.h>
#include <unistd.h>

static struct {
    size_t heap_start, heap_size, cards, summaries, frames, stop_requested, bumps;
    size_t bump_size, cursor, limit, step;
    size_t frame_size, parent, slots, count;
    size_t card_shift, summary_shift, inline_size, abi_version;
} facts;

static size_t documented(const char *name)
{
    char row[64];
    snprintf(row, sizeof row, "\n| `%s` | ", name);
    const char *found = strstr(read_whole_file(TEST_SOURCE_DIR "/docs/embed/jit.md"), row);
    size_t number;
    ck_assert_msg(found && sscanf(found + strlen(row), "%zu", &number) == 1, "no row for %s", name);
    return number;
}

static void read_facts(void)
{
#define READ(name) facts.name = documented(#name)
    READ(heap_start), READ(heap_size), READ(cards), READ(summaries), READ(frames);
    READ(stop_requested), READ(bumps), READ(bump_size), READ(cursor), READ(limit), READ(step);
    READ(frame_size), READ(parent), READ(slots), READ(count);
    READ(card_shift), READ(summary_shift), READ(inline_size), READ(abi_version);
}

#define WORD(base, offset) (*(volatile ramp_word *)((uintptr_t)(base) + (offset)))

static __thread size_t slow_allocations;

static uintptr_t bump(struct ramp_mutator *m, size_t id)
{
    size_t at = facts.bumps + id * facts.bump_size;
    uintptr_t object = WORD(m, at + facts.cursor);
    if (object == WORD(m, at + facts.limit))
        return slow_allocations++, 0;
    WORD(m, at + facts.cursor) = object + WORD(m, at + facts.step);
    return object;
}

static void *allocate(struct ramp_mutator *m, ramp_layout layout)
{
    uintptr_t object = bump(m, layout.id);
    return object ? (void *)object : ramp_alloc_slow(m, layout);
}

static void *allocate_sized(struct ramp_mutator *m, ramp_sized_layout layout, size_t size)
{
    uintptr_t object = size - 1 < facts.inline_size ? bump(m, layout.id + (size - 1) / 16) : 0;
    return object ? (void *)object : ramp_alloc_sized_slow(m, layout, size);
}

enum barrier {
    INLINE,
    CALLING,
    WITHOUT_SUMMARY
};

static void store(struct ramp_mutator *m, enum barrier barrier, void *slot, void *reference)
{
    __atomic_store_n((void **)slot, reference, __ATOMIC_RELAXED);
    uintptr_t offset = (uintptr_t)slot - WORD(m, facts.heap_start);
    if (offset >= WORD(m, facts.heap_size))
        return;
    uint8_t *card = (uint8_t *)WORD(m, facts.cards) + (offset >> facts.card_shift);
    uint8_t *summary = (uint8_t *)WORD(m, facts.summaries) + (offset >> facts.summary_shift);
    if (__atomic_load_n(card, __ATOMIC_RELAXED))
        return;
    if (barrier == CALLING) {
        ramp_store_slow(m, slot, (uintptr_t)reference);
        return;
    }
    __atomic_store_n(card, 1, __ATOMIC_RELAXED);
    if (barrier == INLINE)
        __atomic_store_n(summary, 1, __ATOMIC_RELAXED);
}

static bool poll(struct ramp_mutator *m)
{
    bool asked = __atomic_load_n((uint32_t *)((char *)m + facts.stop_requested), __ATOMIC_RELAXED);
    if (asked)
        ramp_safepoint_slow(m);
    return asked;
}

static void push_frame(struct ramp_mutator *m, uintptr_t frame[8], void **slots, size_t count)
{
    memset(frame, 0, facts.frame_size);
    WORD(frame, facts.parent) = WORD(m, facts.frames);
    WORD(frame, facts.slots) = (uintptr_t)slots;
    WORD(frame, facts.count) = count;
    WORD(m, facts.frames) = (uintptr_t)frame;
}

static void pop_frame(struct ramp_mutator *m, const uintptr_t *frame)
{
    WORD(m, facts.frames) = WORD(frame, facts.parent);
}

#define SLOTS ((size_t)3000)
#define STORES ((size_t)120000)

static enum barrier chosen_barrier;

/* An old table, young nodes in it, and a text of every small size in each node. */
static void fill_table(struct ramp_mutator *m, int index)
{
    void *locals[2] = {0};
    uintptr_t frame[8];
    push_frame(m, frame, locals, 2);
    locals[0] = allocate_sized(m, array_layout, SLOTS * sizeof(void *));
    for (size_t number = 0; number < STORES; number++) {
        size_t size = 1 + number % (facts.inline_size + 8);
        locals[1] = allocate_sized(m, bytes_layout, size);
        REQUIRE(ramp_object_size(m, locals[1]) >= size && !((char *)locals[1])[size - 1]);
        memset(locals[1], 1 + (int)(number % 200), size);
        struct node *node = allocate(m, node_layout);
        *node = (struct node){.left = locals[1], .number = number + index};
        store(m, chosen_barrier, (void **)locals[0] + number % SLOTS, node);
        store(m, chosen_barrier, &locals[1], NULL);
        if (number % 30000 == 0)
            ramp_collect_request(heap);
    }
    for (size_t number = STORES - SLOTS; number < STORES; number++) {
        const struct node *node = ((void **)locals[0])[number % SLOTS];
        REQUIRE(node->number == number + index);
        REQUIRE(((uint8_t *)node->left)[number % (facts.inline_size + 8)] == 1 + number % 200);
    }
    REQUIRE(slow_allocations < STORES / 2);
    pop_frame(m, frame);
}

TEST_LOOP(the_documented_sequences_lose_nothing, 2)
{
    read_facts();
    chosen_barrier = _i ? CALLING : INLINE;
    open_heap("roots=precise,nursery=1m,verify=1,poison=1");
    run_threads(2, fill_table);
    ck_assert_uint_gt(stat_of("copied_objects"), SLOTS);
    ck_assert_uint_gt(stat_of("kind.major"), 0);
    close_heap();
}

static void pass_on_fault(const char *message, void *data)
{
    (void)data;
    assert_has(message, "layout array");
    _exit(0);
}

TEST(a_barrier_that_leaves_out_a_step_is_caught)
{
    read_facts();
    chosen_barrier = WITHOUT_SUMMARY;
    struct ramp_heap_config config =
        fixture_config("heap_limit=64m,roots=precise,nursery=1m,verify=1,carrier=caller");
    config.on_fault = pass_on_fault;
    open_heap_with(config);
    fill_table(self, 0);
    ck_abort_msg("nothing was lost");
}

TEST(the_documented_poll_lets_a_cycle_through)
{
    read_facts();
    open_heap("roots=precise");
    ramp_collect_request(heap);
    size_t stops = 0;
    while (!stat_of("kind.major"))
        stops += poll(self);
    ck_assert_uint_ge(stops, 2);
    close_heap();
}

TEST(the_documented_version_is_the_librarys)
{
    read_facts();
    ck_assert_uint_eq(facts.frame_size, sizeof(struct ramp_frame));
    open_heap("roots=precise");
    ramp_detach(self);
    ck_assert_ptr_null(ramp_attach_abi(heap, (unsigned)facts.abi_version + 1));
    self = ramp_attach_abi(heap, (unsigned)facts.abi_version);
    ck_assert_ptr_nonnull(self);
    close_heap();
}
