/* An extension that times each stay in the collector, whichever that is, by Ruby's own events. */
#include "sched/clock.h"

#include <ruby/debug.h>
#include <ruby/ruby.h>

static uint64_t entered_ns;
static uint64_t longest_ns;

static void on_event(VALUE tracepoint, void *unused)
{
    (void)unused;
    uint64_t now = clock_now_ns();
    if (rb_tracearg_event_flag(rb_tracearg_from_tracepoint(tracepoint)) ==
        RUBY_INTERNAL_EVENT_GC_ENTER)
        entered_ns = now;
    else if (entered_ns && now - entered_ns > longest_ns)
        longest_ns = now - entered_ns;
}

static VALUE longest_stay_ns(VALUE self)
{
    (void)self;
    return ULL2NUM(longest_ns);
}

void Init_pauses(void);

void Init_pauses(void)
{
    VALUE tracepoint = rb_tracepoint_new(
        Qnil, RUBY_INTERNAL_EVENT_GC_ENTER | RUBY_INTERNAL_EVENT_GC_EXIT, on_event, NULL);
    rb_gc_register_mark_object(tracepoint);
    rb_tracepoint_enable(tracepoint);
    rb_define_singleton_method(rb_mGC, "longest_stay_ns", longest_stay_ns, 0);
}
