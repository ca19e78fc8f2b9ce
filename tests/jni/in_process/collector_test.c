/* The whole path: our collector, the adapter and a JVM, with threads running on both sides. */
#include "tests/jni/in_process/jvm.h"
#include "tools/examples/jvm/toolkit.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    JAVA_THREADS = 2,
    WORKERS = 2,
    JAVA_KEEPS = 32,
};

struct crew {
    pthread_t threads[WORKERS];
    sem_t orders; /* each is one batch of cycles, or the end once `batch` is 0 */
    int batch;
};

static void *await_order(void *data)
{
    struct crew *crew = data;
    while (sem_wait(&crew->orders) != 0)
        continue;
    return (void *)(intptr_t)__atomic_load_n(&crew->batch, __ATOMIC_RELAXED);
}

static void *work(void *crew)
{
    JNIEnv *own_env;
    ck_assert_int_eq((*vm)->AttachCurrentThread(vm, (void **)&own_env, NULL), JNI_OK);
    struct ui_thread thread;
    ui_thread_attach(&thread, own_env);
    for (intptr_t left; (left = (intptr_t)ramp_run_blocked(thread.mutator, await_order, crew));) {
        while (left-- > 0)
            toolkit_make_cycle(&thread);
        ramp_collect(thread.mutator, RAMP_MINOR);
    }
    ui_thread_detach(&thread);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

static void order_batches(struct crew *crew)
{
    for (int i = 0; i < WORKERS; i++)
        sem_post(&crew->orders);
}

static void *dismiss(void *data)
{
    struct crew *crew = data;
    __atomic_store_n(&crew->batch, 0, __ATOMIC_RELAXED);
    order_batches(crew);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(crew->threads[i], NULL);
    return NULL;
}

static void *count_references(void *counts)
{
    *(struct jvm_counts *)counts = jvm_count_references();
    return NULL;
}

static struct jvm_counts references_now(struct ui_thread *thread)
{
    struct jvm_counts counts;
    ramp_run_blocked(thread->mutator, count_references, &counts);
    return counts;
}

/* Our mutators and Java's threads work through each round. */
static void run_rounds(struct ramp_heap *heap, struct ui_thread *thread, int rounds, int batch)
{
    struct crew crew = {.batch = batch};
    sem_init(&crew.orders, 0, 0);
    for (int i = 0; i < WORKERS; i++)
        ck_assert_int_eq(pthread_create(&crew.threads[i], NULL, work, &crew), 0);
    for (int round = 0; round < rounds; round++) {
        order_batches(&crew);
        uint64_t ticket = ramp_collect_request(heap);
        for (int i = 0; i < batch; i++)
            toolkit_make_cycle(thread);
        ramp_collect_wait(thread->mutator, ticket);
        toolkit_count(thread);
    }
    ramp_run_blocked(thread->mutator, dismiss, &crew);
}

static void drop_everything(struct ui_thread *thread)
{
    toolkit_call_java(thread, "stopCheckers");
    toolkit_call_java(thread, "dropKeptButtons");
    ui_thread_drop_labels(thread);
    ramp_collect(thread->mutator, RAMP_MAJOR);
}

static void start_checkers(struct ui_thread *thread)
{
    for (int i = 0; i < JAVA_THREADS; i++)
        toolkit_call_java(thread, "startChecker");
}

static void finish(struct ui_thread *thread)
{
    ui_thread_detach(thread);
    toolkit_stop(env);
    jvm_stop();
}

static const struct {
    const char *java;
    const char *ours;
} settings[] = {
    {"-XX:+UseG1GC", "roots=precise,verify=1"},
    {"-XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent", "roots=conservative"},
    {"-XX:+UseParallelGC", "roots=precise,moving=0,verify=1"},
    {"-XX:+UseSerialGC", "roots=precise,carrier=caller,verify=1"},
    {"-XX:+UseShenandoahGC", "roots=precise"},
};

TEST_LOOP(cycles_are_freed_on_both_sides_and_what_either_side_holds_survives, COUNT_OF(settings))
{
    START_JVM(settings[_i].java);
    struct ramp_heap *heap = toolkit_start(env, settings[_i].ours);
    struct ui_thread thread;
    ui_thread_attach(&thread, env);
    start_checkers(&thread);
    run_rounds(heap, &thread, 20, 80);

    ramp_collect(thread.mutator, RAMP_MAJOR);
    struct toolkit_counts counts = toolkit_count(&thread);
    ck_assert_uint_ge(counts.cycles_made - counts.cycles_freed, JAVA_KEEPS + KEPT_LABELS);

    drop_everything(&thread);
    counts = toolkit_count(&thread);
    ck_assert_uint_eq(counts.live_lost, 0);
    ck_assert_uint_ge(counts.cycles_made, 20 * 80);
    /* A stale word on a conservatively scanned stack may hold a cycle. */
    uint64_t slack = ramp_heap_has_precise_roots(heap) ? 0 : 16;
    ck_assert_uint_le(counts.cycles_made - counts.cycles_freed, slack);
    finish(&thread);
}

static long count_peers(struct ramp_heap *heap)
{
    struct ramp_stats stats = {.struct_size = sizeof stats};
    ramp_stats_read(heap, &stats);
    return (long)stats.peers;
}

/* Without the compiler, which holds global references of its own for a while. */
TEST(the_jvms_count_of_global_references_is_flat_over_a_thousand_rounds)
{
    START_JVM("-XX:+UseSerialGC -Xint");
    struct ramp_heap *heap = toolkit_start(env, "roots=precise");
    struct ui_thread thread;
    ui_thread_attach(&thread, env);
    start_checkers(&thread);
    run_rounds(heap, &thread, 1, 1);
    references_now(&thread); /* the first dump loads classes that keep references */
    struct jvm_counts base = references_now(&thread);
    base.global -= count_peers(heap);

    for (int hundreds = 0; hundreds < 10; hundreds++) {
        run_rounds(heap, &thread, 100, 6);
        ramp_collect(thread.mutator, RAMP_MAJOR);
        struct jvm_counts now = references_now(&thread);
        ck_assert_int_eq(now.global, base.global + 2 * (JAVA_KEEPS + KEPT_LABELS));
        ck_assert_int_eq(now.weak, base.weak);
    }
    drop_everything(&thread);
    ck_assert_int_eq(references_now(&thread).global, base.global);
    struct toolkit_counts counts = toolkit_count(&thread);
    ck_assert_uint_eq(counts.live_lost, 0);
    ck_assert_uint_eq(counts.cycles_freed, counts.cycles_made);
    finish(&thread);
}
