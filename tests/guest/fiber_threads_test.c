/* A fiber that loses its thread in the middle of a call: to a fork, or by moving to another. */
#include "gc/collect/collector.h"
#include "tests/guest/coroutine.h"

#include <semaphore.h>
#include <unistd.h>

static struct ramp_heap *visited_heap;
static sem_t arrived;
static sem_t may_leave;
static struct coroutine *coroutine;

static void *take(void *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
    return NULL;
}

static void *linger(void *mutator)
{
    sem_post(&arrived);
    return ramp_run_blocked(mutator, take, &may_leave);
}

static void visit_and_linger(struct coroutine *me)
{
    ramp_run_in((void *)me->number, linger, (void *)me->number);
}

static void fork_or_visit(struct ramp_mutator *mutator, int index)
{
    if (index) {
        coroutine->number = (size_t)ramp_attach(visited_heap);
        coroutine_resume(mutator, coroutine);
        return;
    }
    ramp_run_blocked(mutator, take, &arrived);
    pid_t child = fork_test();
    if (!child)
        _exit(ramp_heap_destroy(visited_heap));
    sem_post(&may_leave);
    await_child(mutator, child);
}

TEST(the_child_forgets_a_fiber_that_was_calling_in_from_another_heap)
{
    SKIP_UNLESS_FORK_WORKS();
    open_heap("verify=1");
    struct ramp_heap_config config = fixture_config("heap_limit=8m");
    visited_heap = ramp_heap_create(&config, NULL, 0);
    sem_init(&arrived, 0, 0);
    sem_init(&may_leave, 0, 0);
    coroutine = coroutine_new(visit_and_linger, 0);
    run_threads(2, fork_or_visit);
    coroutine_free(coroutine);
    ck_assert_int_eq(ramp_heap_destroy(visited_heap), 0);
    close_heap();
}

static void finalize_by_yielding(struct ramp_mutator *mutator, void *object, void *unused)
{
    (void)object, (void)unused;
    REQUIRE(mutator == coroutine->mutator);
    coroutine_yield(coroutine);
}

static void run_finalizers(struct coroutine *me)
{
    REQUIRE(ramp_finalizers_run(me->mutator, SIZE_MAX) == 2);
    REQUIRE(!ramp_prefix(me->mutator)->frames);
}

static void resume_to_the_end(struct ramp_mutator *mutator, int index)
{
    (void)index;
    while (coroutine_resume(mutator, coroutine))
        continue;
}

TEST(a_finalizer_may_go_on_on_another_thread)
{
    open_heap("roots=precise,verify=1");
    for (int count = 0; count < 2; count++)
        ramp_finalizer_add(self, new_node(self, 0), finalize_by_yielding, NULL);
    ramp_collect(self, RAMP_MINOR);
    void *list = new_list(self, 10);
    struct ramp_frame frame;
    ramp_frame_push(self, &frame, &list, 1);
    coroutine = coroutine_new(run_finalizers, 0);
    ck_assert(coroutine_resume(self, coroutine));
    run_threads(1, resume_to_the_end);
    ck_assert_ptr_eq(ramp_prefix(self)->frames, &frame);
    ramp_frame_pop(self, &frame);
    coroutine_free(coroutine);
    close_heap();
}
