#include "gc/libgc/finalization.h"

#include "gc/libgc/allocation.h"
#include "gc/libgc/cycles.h"
#include "gc/libgc/descriptors.h"
#include "gc/libgc/threads.h"

static uintptr_t object_in_cycle; /* to warn of; inverted, so that it is no root */
static GC_word notified_in;
static object_fn *on_due;
static bool has_news; /* for that */

DEFINE_SETTING(int, finalize_on_demand, 0)
/* All that a finalizer can reach is always kept for it, which is what 1 asks for. */
DEFINE_SETTING(int, java_finalization, 1)
DEFINE_SETTING(notice_fn *, finalizer_notifier, NULL)
DEFINE_ACCESSORS(object_fn *, await_finalize_proc, on_due)

#define DEFINE_REGISTRAR(name, order)                                                          \
    GC_REGISTRAR(name)                                                                         \
    {                                                                                          \
        exchange((struct host_finalizer){object, finalize, data, order}, former, former_data); \
    }

static void exchange(struct host_finalizer finalizer, finalizer_fn **former, void **former_data)
{
    if (LOAD_ACQUIRE(the_heap)) {
        layer_lock();
        if (!host_finalizer_exchange(the_heap, &finalizer))
            layer_fail("out of memory for the table of finalizers");
        layer_unlock();
    } else {
        finalizer = (struct host_finalizer){0};
    }
    if (former)
        *former = finalizer.finalize;
    if (former_data)
        *former_data = finalizer.data;
}

DEFINE_REGISTRAR(GC_register_finalizer, ORDER_TOPOLOGICAL)
DEFINE_REGISTRAR(GC_register_finalizer_ignore_self, ORDER_IGNORE_SELF)
DEFINE_REGISTRAR(GC_register_finalizer_no_order, ORDER_NONE)
DEFINE_REGISTRAR(GC_register_finalizer_unreachable, ORDER_UNREACHABLE)

void finalization_note_verdict(const struct host_verdict *verdict)
{
    if (verdict->object_in_cycle)
        STORE(object_in_cycle, ~(uintptr_t)verdict->object_in_cycle);
    has_news |= verdict->finalizers_queued != 0;
}

void finalization_announce(void)
{
    object_fn *notify = LOAD(on_due);
    if (notify && has_news)
        host_finalizers_announce(the_heap, notify);
    has_news = false;
}

bool finalization_is_running(void)
{
    for (const struct thread *thread = all_threads; thread; thread = thread->next)
        if (LOAD(thread->in_finalizer))
            return true;
    return false;
}

/* Returns what it was. The record is looked up anew, since a finalizer may unregister its thread.
 */
static bool set_in_finalizer(bool value)
{
    return __atomic_exchange_n(&threads_self()->in_finalizer, value, __ATOMIC_RELAXED);
}

int GC_should_invoke_finalizers(void)
{
    return GC_is_init_called() && host_weak_counts(the_heap).due;
}

/* The copy on this stack keeps the object and its data from the moment that it is taken. */
static void *run_all(void *count)
{
    for (struct host_finalizer taken;; ++*(int *)count) {
        layer_lock();
        bool found = host_finalizer_take_due(the_heap, &taken);
        if (!found)
            host_weak_trim(the_heap);
        layer_unlock();
        if (!found)
            return NULL;
        taken.finalize(taken.object, taken.data);
        taken = (struct host_finalizer){0};
        __asm__ volatile("" : : "r"(&taken) : "memory");
    }
}

int GC_invoke_finalizers(void)
{
    int count = 0;
    if (!GC_should_invoke_finalizers())
        return 0;
    bool outer = set_in_finalizer(true);
    GC_call_with_gc_active(run_all, &count);
    set_in_finalizer(outer);
    return count;
}

/* A finalizer that allocates would otherwise run the next inside itself, and so on down. One more
 * level for each collection still makes progress if a finalizer never returns. */
static void run_unless_nested(GC_word collection)
{
    struct thread *thread = threads_self();
    GC_word outer = thread->finalizing_in;
    if (outer == collection)
        return;
    thread->finalizing_in = collection;
    GC_invoke_finalizers();
    threads_self()->finalizing_in = outer;
}

void finalization_run_or_notify(void)
{
    if (UNLIKELY(LOAD(object_in_cycle))) {
        uintptr_t inverted = __atomic_exchange_n(&object_in_cycle, 0, __ATOMIC_RELAXED);
        if (inverted)
            layer_warn("GC Warning: Finalization cycle involving %p\n", ~inverted);
    }
    if (LIKELY(!GC_should_invoke_finalizers()))
        return;
    GC_word collection = GC_get_gc_no();
    notice_fn *notify = GC_get_finalizer_notifier();
    if (!GC_finalize_on_demand)
        run_unless_nested(collection);
    else if (notify &&
             __atomic_exchange_n(&notified_in, collection, __ATOMIC_RELAXED) != collection)
        notify();
}

void GC_finalize_all(void)
{
    while (GC_is_init_called() && host_weak_counts(the_heap).finalizers) {
        layer_lock();
        host_finalizers_make_all_due(the_heap);
        bool may_retrace = descriptors_outside_reads;
        layer_unlock();
        /* A major tells the minors to keep mark procedures off what is finalized. */
        bool outer = set_in_finalizer(true);
        if (may_retrace && !GC_is_disabled())
            cycles_collect();
        GC_invoke_finalizers();
        set_in_finalizer(outer);
    }
}

void GC_init_finalized_malloc(void)
{
    GC_init();
}

static void run_closure(void *object, void *data)
{
    const struct GC_finalizer_closure *closure = data;
    closure->proc((char *)object + WORD_SIZE, closure->cd);
}

/* As in libgc, the program's part begins a word into the object. */
void *GC_finalized_malloc(size_t size, const struct GC_finalizer_closure *closure)
{
    char *object = GC_generic_malloc(saturated_sum(max_size(size, 1), WORD_SIZE), KIND_FINALIZED);
    if (!object)
        return NULL;
    GC_register_finalizer_ignore_self(object, run_closure, (void *)closure, NULL, NULL);
    return object + WORD_SIZE;
}
