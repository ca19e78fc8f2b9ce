#include "gc/libgc/finalization.h"

#include "gc/libgc/allocation.h"
#include "gc/libgc/cycles.h"
#include "gc/libgc/descriptors.h"
#include "gc/libgc/ranges.h"
#include "gc/libgc/survival.h"
#include "gc/libgc/table.h"
#include "gc/libgc/threads.h"
#include "gc/space/cells.h"

#include <stdlib.h>

enum order {
    ORDER_TOPOLOGICAL, /* what it reaches is finalized in a later cycle */
    ORDER_IGNORE_SELF, /* the same, but for its pointers to itself */
    ORDER_NONE,        /* what it reaches may be finalized first */
    ORDER_UNREACHABLE, /* topological, and it also waits for unordered objects that reach it */
};

struct finalizer {
    struct finalizer *next_due;
    uintptr_t object;
    finalizer_fn *finalize;
    void *data;
    enum order order;
};

/* From an object's address to its struct finalizer. */
static struct table registered;
static struct finalizer *due;
static uintptr_t object_in_cycle; /* to warn of; inverted, so that it is no root */
static GC_word notified_in;
static object_fn *on_due;

DEFINE_SETTING(int, finalize_on_demand, 0)
/* All that a finalizer can reach is always kept for it, which is what 1 asks for. */
DEFINE_SETTING(int, java_finalization, 1)
DEFINE_SETTING(notice_fn *, finalizer_notifier, NULL)
DEFINE_ACCESSORS(object_fn *, await_finalize_proc, on_due)

static struct finalizer *finalizer_of(const struct entry *entry)
{
    return (struct finalizer *)entry->value;
}

/* Replaces the object's finalizer with `wanted`, and leaves the former one there. */
static void exchange(struct finalizer *wanted)
{
    struct entry *entry = table_find(&registered, wanted->object);
    struct finalizer *finalizer = entry ? finalizer_of(entry) : NULL;
    struct finalizer former = finalizer ? *finalizer : (struct finalizer){0};
    if (wanted->finalize) {
        if (!entry)
            finalizer = malloc(sizeof *finalizer);
        if (!finalizer || !survival_keep((void *)wanted->object, wanted->data) ||
            (!entry && !table_add(&registered, wanted->object, (uintptr_t)finalizer)))
            layer_fail("out of memory for the table of finalizers");
        *finalizer = *wanted;
    } else if (entry) {
        table_remove(&registered, entry);
        free(finalizer);
    }
    *wanted = former;
}

/* An object outside the heap never dies, so it has no finalizer. */
#define DEFINE_REGISTRAR(name, order)                                                          \
    GC_REGISTRAR(name)                                                                         \
    {                                                                                          \
        register_finalizer((struct finalizer){NULL, (uintptr_t)object, finalize, data, order}, \
                           former, former_data);                                               \
    }

static void register_finalizer(struct finalizer finalizer, finalizer_fn **former,
                               void **former_data)
{
    if (!object_around((void *)finalizer.object))
        finalizer.finalize = NULL;
    layer_lock();
    exchange(&finalizer);
    layer_unlock();
    if (former)
        *former = finalizer.finalize;
    if (former_data)
        *former_data = finalizer.data;
}

DEFINE_REGISTRAR(GC_register_finalizer, ORDER_TOPOLOGICAL)
DEFINE_REGISTRAR(GC_register_finalizer_ignore_self, ORDER_IGNORE_SELF)
DEFINE_REGISTRAR(GC_register_finalizer_no_order, ORDER_NONE)
DEFINE_REGISTRAR(GC_register_finalizer_unreachable, ORDER_UNREACHABLE)

void finalization_visit(struct ramp_visitor *visitor)
{
    for (size_t index = 0; index < registered.capacity; index++)
        if (registered.entries[index].key)
            ranges_scan_word(visitor, (uintptr_t)finalizer_of(&registered.entries[index])->data);
}

static void shade(size_t object)
{
    const struct space_map *map = &the_space->map;
    if (object && !has_mark(map, object))
        mark_objects(the_collector->marker, IN_PAUSE, &(uintptr_t){map->start + object}, 1);
}

static void mark_the_rest(void)
{
    if (!pool_is_empty(&the_collector->marker->grey))
        mark_to_the_end(the_collector->marker);
}

void finalization_mark_due(void)
{
    for (const struct finalizer *finalizer = due; finalizer; finalizer = finalizer->next_due) {
        shade(object_around((void *)finalizer->object));
        shade(object_around(finalizer->data));
    }
    mark_the_rest();
}

struct child_visitor {
    struct ramp_visitor visitor;
    size_t ignored;
};

static void shade_child(struct ramp_visitor *visitor, size_t offset)
{
    size_t child = cells_find(the_space, offset);
    if (child != ((struct child_visitor *)visitor)->ignored)
        shade(child);
}

/* An object that is marked after this lies on a cycle, and so is never finalized. */
static void mark_what_it_reaches(const struct finalizer *finalizer)
{
    size_t object = object_around((void *)finalizer->object);
    struct child_visitor children = {visitor_new(the_space, NULL, shade_child),
                                     finalizer->order == ORDER_IGNORE_SELF ? object : 0};
    scan_object_slowly(&children.visitor, object);
    mark_the_rest();
    if (!survival_is_dead(finalizer->object))
        STORE(object_in_cycle, ~finalizer->object);
}

static bool make_due(const struct entry *entry)
{
    struct finalizer *finalizer = finalizer_of(entry);
    finalizer->next_due = due;
    STORE(due, finalizer);
    return true;
}

static bool make_due_if_dead(const struct entry *entry)
{
    return survival_is_dead(entry->key) && make_due(entry);
}

static bool make_due_unless_waiting(const struct entry *entry)
{
    return survival_is_dead(entry->key) && finalizer_of(entry)->order != ORDER_UNREACHABLE &&
           make_due(entry);
}

static size_t revive(bool (*falls_due)(const struct entry *entry))
{
    const struct finalizer *earlier = due;
    size_t count = table_remove_if(&registered, falls_due);
    for (const struct finalizer *each = due; each != earlier; each = each->next_due)
        shade(object_around((void *)each->object));
    mark_the_rest();
    return count;
}

size_t finalization_judge(void)
{
    bool any_waiting = false;
    for (size_t index = 0; index < registered.capacity; index++) {
        const struct entry *entry = &registered.entries[index];
        if (!entry->key || !survival_is_dead(entry->key))
            continue;
        any_waiting |= finalizer_of(entry)->order == ORDER_UNREACHABLE;
        if (finalizer_of(entry)->order != ORDER_NONE)
            mark_what_it_reaches(finalizer_of(entry));
    }
    size_t count = revive(make_due_unless_waiting);
    return count + (any_waiting ? revive(make_due_if_dead) : 0);
}

void finalization_announce(size_t count)
{
    object_fn *notify = LOAD(on_due);
    for (const struct finalizer *each = due; notify && count; each = each->next_due, count--)
        notify((void *)each->object);
}

size_t finalization_count(void)
{
    return LOAD(registered.count);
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
    return LOAD(due) != NULL;
}

/* The copy on this stack keeps the object and its data from here on. */
static void *run_one(void *ran)
{
    layer_lock();
    struct finalizer *first = due;
    volatile struct finalizer taken = first ? *first : (struct finalizer){0};
    STORE(due, taken.next_due);
    layer_unlock();
    if (!first)
        return NULL;
    free(first);
    taken.finalize((void *)taken.object, taken.data);
    taken.object = 0;
    taken.data = NULL;
    return ran;
}

int GC_invoke_finalizers(void)
{
    int count = 0;
    if (!GC_should_invoke_finalizers())
        return 0;
    bool outer = set_in_finalizer(true);
    while (GC_should_invoke_finalizers() && GC_call_with_gc_active(run_one, &count))
        count++;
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
    while (finalization_count()) {
        layer_lock();
        table_remove_if(&registered, make_due);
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
