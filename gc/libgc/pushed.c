#include "gc/libgc/pushed.h"

#include "gc/libgc/cycles.h"
#include "gc/libgc/ranges.h"
#include "gc/libgc/threads.h"

struct ramp_visitor *pushed_to;

static struct ramp_visitor *recorder;
static size_t pushed_bytes;
static bool has_stacks;

/* libgc's own procedure scans the threads' stacks. So a program's sets their bottoms, and then
 * calls the one that it replaced. */
static void push_stacks(void)
{
    if (!cycles_is_in_pause() || pushed_to != recorder)
        return;
    for (struct thread *thread = all_threads; thread; thread = thread->next)
        stacks_fix_bottom(&thread->stack);
    has_stacks = true;
}

DEFINE_SETTING(notice_fn *, push_other_roots, push_stacks)

void pushed_begin(void)
{
    pushed_to = recorder = host_start_recording(the_heap);
    ranges_scanned_bytes = 0;
    has_stacks = false;
}

void pushed_ask_program(void)
{
    notice_fn *push = GC_get_push_other_roots();
    if (push)
        push();
    if (!has_stacks)
        push_stacks();
    pushed_to = NULL;
    pushed_bytes = ranges_scanned_bytes;
}

void pushed_visit(struct ramp_visitor *visitor)
{
    ranges_scanned_bytes += pushed_bytes;
    host_visit_recorded(the_heap, visitor);
}

static struct ramp_visitor *visitor_for(const char *call)
{
    if (!cycles_is_in_pause() || !pushed_to)
        layer_fail("%s works only while a collection is looking for roots, or in a mark procedure",
                   call);
    return pushed_to;
}

void GC_push_all(void *start, void *end)
{
    ranges_scan(visitor_for(__func__), (uintptr_t)start, (uintptr_t)end);
}

void GC_push_all_eager(void *start, void *end) SAME_AS(GC_push_all);

void GC_push_conditional(void *start, void *end, int all)
{
    (void)all;
    GC_push_all(start, end);
}

/* Unlike libgc's, it has the object scanned too, which can only keep more. Between collections a
 * mark means nothing, since libgc begins each by clearing them. */
void GC_set_mark_bit(const void *object)
{
    if (cycles_is_in_pause())
        host_visit_word(visitor_for(__func__), (uintptr_t)object);
}
