/* GC.latest_gc_info: why the latest cycle ran, in Ruby's words. */
#include "gc/ruby/figures.h"

static struct cycle_cause latest;

void note_cause(const struct ramp_runtime_status *status)
{
    latest = (struct cycle_cause){true, status->kind, status->trigger, status->escalation,
                                  !(status->flags & RAMP_COLLECT_LAZY_SWEEP)};
}

struct cycle_cause latest_cause(void)
{
    return latest;
}

static VALUE word_for_escalation(enum ramp_escalation escalation)
{
    if (!escalation)
        return Qnil;
    return symbol_named(escalation == RAMP_ESCALATION_OLD_GROWTH ? "oldgen"
                        : escalation == RAMP_ESCALATION_EXTERNAL ? "oldmalloc"
                                                                 : "force");
}

static VALUE major_by(struct cycle_cause cause)
{
    if (cause.kind == RAMP_MINOR || cause.escalation)
        return word_for_escalation(cause.escalation);
    return symbol_named(cause.trigger == RAMP_TRIGGER_HEAP_LIMIT ? "nofree" : "force");
}

static VALUE gc_by(struct cycle_cause cause)
{
    if (!cause.has_run)
        return Qnil;
    return symbol_named(cause.trigger == RAMP_TRIGGER_EXPLICIT   ? "method"
                        : cause.trigger == RAMP_TRIGGER_EXTERNAL ? "malloc"
                        : cause.trigger == RAMP_TRIGGER_STRESS   ? "stress"
                                                                 : "newobj");
}

static void add_cause(struct figures *figures, struct cycle_cause cause)
{
    add_figure(figures, "major_by", major_by(cause));
    add_figure(figures, "gc_by", gc_by(cause));
    add_figure(figures, "immediate_sweep", cause.sweeps_at_once ? Qtrue : Qfalse);
}

VALUE describe_cause(struct cycle_cause cause)
{
    struct figures figures = figures_for(rb_hash_new());
    add_cause(&figures, cause);
    return figures.answer;
}

VALUE rb_gc_impl_latest_gc_info(void *unused, VALUE hash_or_symbol)
{
    static const char *const states[] = {[RAMP_STATE_AT_REST] = "none",
                                         [RAMP_STATE_MARKING] = "marking",
                                         [RAMP_STATE_SWEEPING] = "sweeping"};
    (void)unused;
    struct figures figures = figures_for(hash_or_symbol);
    struct ramp_runtime_status status = read_status();
    add_cause(&figures, latest);
    add_figure(&figures, "need_major_by", word_for_escalation(status.due));
    add_figure(&figures, "have_finalizer", count_due_finalizers() ? Qtrue : Qfalse);
    add_figure(&figures, "state", symbol_named(states[status.state]));
    add_count(&figures, "weak_references_count", status.weak_slots);
    add_count(&figures, "retained_weak_references_count", status.weak_slots - status.weak_cleared);
    RB_GC_GUARD(hash_or_symbol);
    return figures.answer;
}
