#include "tests/gc/model.h"

#include "gc/collect/collector.h"
#include "tests/support/command.h"
#include "tests/support/text.h"

#include <rampgc/graph.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LENGTH = 4000
};

TEST_LOOP(the_model_passes_on_both_sides, 6)
{
    SKIP_UNLESS_FORK_WORKS();
    if (!model_run((uint64_t)_i, MODEL_FORKS | (_i % 2 ? MODEL_KERNEL_TRACKS : 0)))
        SKIP(KERNEL_REFUSES);
}

static int keep_nothing(void *context, struct ramp_foreign_round *round)
{
    (void)context;
    for (size_t index = 0; index < round->component_count; index++)
        round->alive[index] = false;
    return 0;
}

static void store(struct node **slot, struct node *node)
{
    model_store(self, (uintptr_t *)slot, (uintptr_t)node);
}

/* Each side hides a list behind the marker and stores a young one, and then collects. */
static void go_on_collecting(struct ramp_handle *root, size_t length)
{
    struct node *holder = ramp_handle_get(self, root);
    store(&holder->right, holder->left);
    store(&holder->left, NULL);
    struct node *young = new_list(self, length);
    holder = ramp_handle_get(self, root);
    store(&holder->left, holder->right);
    store(&holder->right, young);
    ramp_collect(self, RAMP_MINOR);
    holder = ramp_handle_get(self, root);
    check_list(holder->left, LENGTH);
    check_list(holder->right, length);
}

TEST_LOOP(a_fork_after_every_step_of_a_cycle_leaves_both_sides_whole, 2)
{
    SKIP_UNLESS_FORK_WORKS();
    static const char options[] = "carrier=caller,roots=precise,verify=1,nursery=16m,allowance=64m";
    model_has_barriers = !_i;
    if (model_has_barriers)
        open_heap(options);
    else if (!open_kernel_heap(options))
        SKIP(KERNEL_REFUSES);
    struct ramp_foreign foreign = {.struct_size = sizeof foreign, .collect = keep_nothing};
    ck_assert_int_eq(ramp_heap_set_foreign(heap, &foreign, 0), 0);
    ck_assert(ramp_peer_add(self, new_node(self, 0), &foreign, 0));
    struct ramp_handle *root = ramp_handle_new(self, new_node(self, 0));
    struct node *list = new_list(self, LENGTH);
    store(&((struct node *)ramp_handle_get(self, root))->left, list);
    struct ramp_handle *scattered = ramp_handle_new(self, new_list(self, 5000));
    ramp_collect(self, RAMP_MINOR);
    thin_list(self, ramp_handle_get(self, scattered));

    request_compaction();
    unsigned phases_seen = 0;
    while (ramp_collect_slice(self, RAMP_UNLIMITED, 1024)) {
        phases_seen |= 1U << major_phase(collector_of(heap));
        pid_t child = fork_test();
        go_on_collecting(root, child ? 10 : 20);
        if (!child) {
            ramp_collect(self, RAMP_MAJOR);
            go_on_collecting(root, 30);
            REQUIRE(stat_of("tracking") == (_i ? RAMP_TRACKING_KERNEL : RAMP_TRACKING_BARRIER));
            REQUIRE(stat_of("kind.major") == 2 && stat_of("dead_peers") == 1);
            _exit(0);
        }
        await_child(self, child);
    }
    for (int phase = RAMP_PHASE_MARK; phase <= RAMP_PHASE_RELEASE; phase++)
        ck_assert_msg(phases_seen >> phase & 1, "no fork in %s", phase_names[phase]);
    close_heap();
}

static sem_t asked;
static sem_t may_answer;
static pid_t parent;

static int answer_late(void *context, struct ramp_foreign_round *round)
{
    sem_post(&asked);
    while (getpid() == parent && sem_wait(&may_answer) != 0)
        continue;
    return keep_nothing(context, round);
}

static void *await_question(void *unused)
{
    while (sem_wait(&asked) != 0)
        continue;
    return unused;
}

TEST(the_child_starts_its_own_threads_and_census_and_asks_the_foreign_side_again)
{
    SKIP_UNLESS_FORK_WORKS();
    open_heap("roots=precise,census=%s", scratch_path("census-%p"));
    parent = getpid();
    sem_init(&asked, 0, 0);
    sem_init(&may_answer, 0, 0);
    struct ramp_foreign foreign = {.struct_size = sizeof foreign, .collect = answer_late};
    ck_assert_int_eq(ramp_heap_set_foreign(heap, &foreign, 0), 0);
    ck_assert(ramp_peer_add(self, new_node(self, 0), &foreign, 0));
    uint64_t ticket = ramp_collect_request(heap);
    ramp_run_blocked(self, await_question, NULL);

    pid_t child = fork_test();
    sem_post(&may_answer);
    ramp_collect_wait(self, ticket);
    REQUIRE(stat_of("dead_peers") == 1);
    if (!child) {
        ramp_collect(self, RAMP_STW_FULL);
        close_heap();
        _exit(0);
    }
    await_child(self, child);
    close_heap();
    char name[32];
    snprintf(name, sizeof name, "census-%d", child);
    assert_has(read_whole_file(scratch_path(name)), "stw_full");
    snprintf(name, sizeof name, "census-%d", parent);
    ck_assert(!strstr(read_whole_file(scratch_path(name)), "stw_full"));
}

static void fork_often(struct ramp_mutator *mutator, int index)
{
    for (int round = 0; round < 10; round++) {
        struct ramp_heap_config config = fixture_config("heap_limit=8m");
        struct ramp_heap *other = ramp_heap_create(&config, NULL, 0);
        struct node *list = new_list(mutator, 1000 + (size_t)index);
        ramp_collect_request(heap);
        pid_t child = fork_test();
        ramp_collect(mutator, RAMP_MAJOR);
        check_list(list, 1000 + (size_t)index);
        REQUIRE(other && ramp_heap_destroy(other) == 0);
        if (!child)
            _exit(0);
        await_child(mutator, child);
    }
}

TEST_LOOP(threads_fork_at_once_while_heaps_come_and_go, 2)
{
    SKIP_UNLESS_FORK_WORKS();
    forks_blocked |= _i;
    open_heap("nursery=64k");
    run_threads(3, fork_often);
    close_heap();
}

TEST(a_child_that_only_polls_sees_the_cycle_end)
{
    SKIP_UNLESS_FORK_WORKS();
    open_heap("roots=precise");
    ramp_collect_request(heap);
    pid_t child = fork_test();
    while (ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED))
        continue;
    REQUIRE(stat_of("kind.major") == 1);
    if (!child)
        _exit(0);
    await_child(self, child);
    close_heap();
}

static char *guarded_page;

static void stall_on_the_guarded_page(int signal)
{
    (void)signal;
    sem_post(&asked);
    while (sem_wait(&may_answer) != 0)
        continue;
    mprotect(guarded_page, 1, PROT_READ | PROT_WRITE);
}

static void fork_while_the_other_zeroes(struct ramp_mutator *mutator, int index)
{
    if (index) {
        REQUIRE(ramp_alloc_sized(mutator, bytes_layout, 4 * MEGABYTE));
        return;
    }
    ramp_run_blocked(mutator, await_question, NULL);
    pid_t child = fork_test();
    REQUIRE((stat_of("held_bytes") < MEGABYTE) == !child);
    if (!child)
        _exit(0);
    sem_post(&may_answer);
    await_child(mutator, child);
}

TEST(the_child_takes_back_a_large_object_that_another_thread_was_zeroing)
{
    SKIP_UNLESS_FORK_WORKS();
    open_heap("idle=off,roots=precise");
    sem_init(&asked, 0, 0);
    sem_init(&may_answer, 0, 0);
    char *dropped = ramp_alloc_sized(self, bytes_layout, 4 * MEGABYTE);
    ramp_collect(self, RAMP_MINOR);
    guarded_page = dropped + MEGABYTE - (uintptr_t)dropped % (uintptr_t)getpagesize();
    ck_assert_int_eq(mprotect(guarded_page, 1, PROT_NONE), 0);
    struct sigaction stall = {.sa_handler = stall_on_the_guarded_page, .sa_flags = SA_RESETHAND};
    ck_assert_int_eq(sigaction(SIGSEGV, &stall, NULL), 0);
    run_threads(2, fork_while_the_other_zeroes);
    close_heap();
}
