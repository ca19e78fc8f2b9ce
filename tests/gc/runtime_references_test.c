/* What a runtime's hooks can report, and what its barrier remembers. */
#include "tests/gc/toy.h"

#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

static void make_old(void)
{
    toy_collect(RAMP_MINOR, 0);
    toy_collect(RAMP_MINOR, 0);
}

/* Stores a new thing in the root's slot, and returns its id. */
static size_t store_new(size_t root, size_t slot)
{
    struct thing *value = toy_new(0, 0);
    toy_store(toy.roots[root], slot, value);
    return value->id;
}

TEST(an_object_is_old_after_two_cycles_and_then_only_a_major_frees_it)
{
    toy_open("verify=1");
    size_t young = (toy.roots[0] = toy_new(0, 0))->id;
    size_t old = (toy.roots[1] = toy_new(0, 0))->id;
    toy_collect(RAMP_MINOR, 0);
    ck_assert_uint_eq(ramp_runtime_flags(toy.runtime, toy.roots[1]), 0);
    toy.roots[0] = NULL;
    toy_collect(RAMP_MINOR, 0);
    ck_assert_uint_eq(ramp_runtime_flags(toy.runtime, toy.roots[1]), RAMP_OBJECT_OLD);
    toy.roots[1] = NULL;
    toy_collect(RAMP_MINOR, 0);
    ck_assert(toy_was_freed(young) && !toy_was_freed(old));
    toy_close();
}

TEST(pinned_and_ambiguous_targets_stay_while_the_rest_move)
{
    static const unsigned traits[] = {PINS, MAYBE, 0, BY_SLOT};
    struct thing *before[COUNT_OF(traits)];
    toy_open("verify=1");
    for (int root = 0; root < COUNT_OF(traits); root++) {
        toy.roots[root] = toy_new(1, traits[root]);
        store_new(root, 0);
        before[root] = toy.roots[root]->slots[0];
    }
    toy_collect(RAMP_MAJOR, RAMP_COLLECT_MOVE_ALL);
    for (int root = 0; root < COUNT_OF(traits); root++) {
        ck_assert_uint_eq(toy.roots[root]->slots[0]->id, toy.roots[root]->id + 1);
        ck_assert_int_eq(toy.roots[root]->slots[0] == before[root], root < 2);
    }
    ck_assert_uint_eq(toy_status().moved_objects, 6);
    toy_close();
}

TEST(a_word_keeps_an_object_only_if_it_is_its_start)
{
    toy_open("verify=1");
    struct thing *words = toy.roots[0] = toy_new(5, MAYBE);
    struct thing *target = toy_new(0, 0);
    size_t id = target->id;
    char *others[] = {(char *)target + 8, (char *)target + 1, (char *)target - 8,
                      (char *)(target + 1), (char *)target + MEGABYTE};
    memcpy(words->slots, others, sizeof others);
    ck_assert(ramp_runtime_is_live(toy.runtime, target));
    for (int index = 0; index < COUNT_OF(others); index++)
        ck_assert(!ramp_runtime_is_live(toy.runtime, others[index]));
    toy_collect(RAMP_MINOR, 0);
    ck_assert(toy_was_freed(id) && !ramp_runtime_is_live(toy.runtime, target));
    toy_close();
}

TEST(a_minor_traces_the_owners_that_were_written_and_the_unprotected_and_no_others)
{
    toy_open("%s", "");
    toy_list(0, 1000, 0);
    toy.roots[1] = toy_new(1, 0);
    toy.roots[2] = toy_new(1, 0);
    toy.roots[3] = toy_new(1, UNPROTECTED);
    make_old();
    size_t by_value = store_new(1, 0);
    size_t by_owner = (toy.roots[2]->slots[0] = toy_new(0, 0))->id;
    ramp_runtime_dirty(toy.runtime, toy.roots[2]);
    size_t unannounced = store_new(3, 0);
    toy_store(toy.roots[0], 0, toy.roots[0]->slots[0]);
    for (size_t expected = 6, minor = 0; minor < 3; minor++, expected = minor < 2 ? 6 : 1) {
        toy.traces = 0;
        toy_collect(RAMP_MINOR, 0);
        ck_assert_uint_eq(toy.traces, expected);
    }
    ck_assert(!toy_was_freed(by_value) && !toy_was_freed(by_owner) && !toy_was_freed(unannounced));
    ck_assert_uint_eq(toy_status().unprotected_objects, 1);
    toy_close();
}

TEST(an_object_that_a_stack_has_held_since_its_youth_may_be_filled_in_without_a_barrier)
{
    toy_open("verify=1");
    toy.roots[0] = toy_new(1, MAYBE | UNPROTECTED);
    struct thing *held = toy.roots[1] = toy.roots[0]->slots[0] = toy_new(1, 0);
    make_old();
    make_old();
    toy_collect(RAMP_MAJOR, 0);
    size_t id = (held->slots[0] = toy_new(0, 0))->id;
    toy.roots[0]->slots[0] = NULL;
    make_old();
    ck_assert(!toy_was_freed(id));
    toy.roots[0]->slots[0] = held;
    make_old();
    toy_close();
}

TEST(a_large_table_that_a_stack_holds_is_not_traced_in_every_minor)
{
    toy_open("%s", "");
    toy.roots[0] = toy_new(1, MAYBE | UNPROTECTED);
    toy.roots[0]->slots[0] = toy_new(16000, 0);
    make_old();
    make_old();
    toy.traces = 0;
    toy_collect(RAMP_MINOR, 0);
    ck_assert_uint_eq(toy.traces, 1);
    toy_close();
}

TEST(a_few_stores_to_a_large_table_cost_a_minor_only_their_values)
{
    toy_open("%s", "");
    toy.roots[0] = toy_new(16000, 0);
    make_old();
    for (size_t stores = 10; stores <= 10000; stores *= 1000) {
        for (size_t slot = 0; slot < stores; slot++)
            store_new(0, slot);
        toy.traces = 0;
        toy_collect(RAMP_MINOR, 0);
        ck_assert_uint_eq(toy.traces, stores + (stores > 1000));
        toy.traces = 0;
        toy_collect(RAMP_MINOR, 0);
        ck_assert_uint_eq(toy.traces, 0);
        for (size_t slot = 0; slot < stores; slot++)
            REQUIRE(!toy_was_freed(toy.roots[0]->slots[slot]->id));
    }
    toy_close();
}

TEST_LOOP(a_reference_that_is_moved_behind_the_marking_is_found, 3)
{
    toy_open("verify=1");
    toy.roots[0] = toy_new(_i == 1 ? 2000 : 1, _i == 2 ? UNPROTECTED : 0);
    toy.roots[1] = toy_new(1, 0);
    struct thing *last = toy.roots[1];
    size_t id = store_new(1, 0);
    toy_list(1, 200000, 0);
    struct thing *owner = toy.roots[2] = toy.roots[0];
    toy.roots[0] = toy.roots[1];
    toy.roots[1] = NULL;
    toy_collect(RAMP_MAJOR, RAMP_COLLECT_BEGIN_ONLY);
    for (toy.traces = 0; toy.traces < 2;)
        toy_garbage(1);
    ck_assert_int_eq(toy_status().state, RAMP_STATE_MARKING);
    toy_store(owner, 0, last->slots[0]);
    toy_store(last, 0, NULL);
    toy_finish();
    ck_assert(!toy_was_freed(id));
    toy_close();
}

TEST(weak_slots_are_cleared_by_the_cycle_that_frees_their_targets_and_follow_the_rest)
{
    toy_open("verify=1");
    toy.roots[0] = toy_new(3, WEAK);
    toy_store(toy.roots[0], 0, toy.roots[1] = toy_new(0, 0));
    toy_store(toy.roots[0], 1, toy.weak_root = toy.roots[2] = toy_new(0, 0));
    make_old();
    toy_store(toy.roots[0], 2, toy.roots[3] = toy_new(0, 0));
    toy_collect(RAMP_MINOR, 0);
    toy.roots[2] = toy.roots[3] = NULL;
    toy_collect(RAMP_MINOR, RAMP_COLLECT_LAZY_SWEEP);
    ck_assert_ptr_eq(toy.roots[0]->slots[2], CLEARED);
    ck_assert_ptr_eq(toy.roots[0]->slots[1], toy.weak_root);
    ck_assert_ptr_ne(toy.weak_root, CLEARED);
    toy_collect(RAMP_MAJOR, RAMP_COLLECT_MOVE_ALL);
    ck_assert_ptr_eq(toy.roots[0]->slots[0], toy.roots[1]);
    ck_assert_ptr_eq(toy.roots[0]->slots[1], CLEARED);
    ck_assert_ptr_eq(toy.weak_root, CLEARED);
    ck_assert_uint_eq(toy_status().weak_cleared, 2);
    toy_close();
}

static void add_value(void *key, uintptr_t value, void *sum)
{
    ck_assert_uint_eq(((struct thing *)key)->id, value);
    *(uintptr_t *)sum += value;
}

TEST(a_weak_table_loses_its_dead_keys_and_follows_the_rest)
{
    toy_open("verify=1");
    struct ramp_weak_table *table = ramp_weak_table_new(toy.runtime);
    struct thing *keys[200];
    for (size_t root = 0; root < 200; root++) {
        keys[root] = toy.roots[root] = toy_new(0, 0);
        ck_assert_int_eq(ramp_weak_table_put(table, keys[root], 0), 0);
        ck_assert_int_eq(ramp_weak_table_put(table, keys[root], root + 1), 0);
    }
    ck_assert_int_eq(ramp_weak_table_put(table, (char *)keys[0] + 8, 0), -EINVAL);
    ck_assert(ramp_weak_table_remove(table, keys[99]) && !ramp_weak_table_remove(table, keys[99]));
    memset(toy.roots + 100, 0, 100 * sizeof(void *));
    toy_collect(RAMP_MINOR, RAMP_COLLECT_LAZY_SWEEP);
    uintptr_t value = 0;
    ramp_weak_table_each(table, add_value, &value);
    ck_assert_uint_eq(value, 99 * 100 / 2);
    ck_assert(ramp_weak_table_get(table, keys[150], &value) && value == 151);
    toy_collect(RAMP_MAJOR, RAMP_COLLECT_MOVE_ALL);
    for (size_t root = 0; root < 200; root++) {
        ck_assert(!ramp_weak_table_get(table, keys[root], &value));
        ck_assert_int_eq(ramp_weak_table_get(table, toy.roots[root], &value), root < 99);
        ck_assert(root >= 99 || value == root + 1);
    }
    toy_close();
}

static jmp_buf after_fault;

static void jump_out(const char *message, void *unused)
{
    (void)message, (void)unused;
    longjmp(after_fault, 1);
}

TEST_LOOP(the_verifier_names_a_missed_barrier_and_a_dangling_reference, 2)
{
    struct ramp_heap_config heap_config = {.struct_size = sizeof heap_config, .on_fault = jump_out};
    struct ramp_runtime_config config = toy_config();
    toy.runtime = ramp_runtime_create(&heap_config, &config, NULL, 0);
    toy_enter();
    toy.roots[0] = toy_new(1, 0);
    make_old();
    toy.roots[0]->slots[0] = _i ? toy.roots[0] + 1 : toy_new(0, 0);
    toy_lock();
    if (!setjmp(after_fault))
        ramp_runtime_verify(toy.runtime);
    ck_assert_ptr_eq(strstr(ramp_fault_message, _i ? "dangling reference" : "missed barrier"),
                     ramp_fault_message);
    free(toy.roots[0]->slots);
}
