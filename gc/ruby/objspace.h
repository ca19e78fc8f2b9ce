/* Ruby's heap, of which a process has one, and what the parts of the binding share. */
#ifndef RAMPGC_GC_RUBY_OBJSPACE_H
#define RAMPGC_GC_RUBY_OBJSPACE_H

#include "gc/include/basics.h"
#include "gc/ruby/cruby.h"

#include <rampgc/runtime.h>

/* glibc keeps room for a few such variables in a library that is loaded late, and musl none. */
#ifdef __GLIBC__
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define THREAD_LOCAL __thread
#endif

/* Why the next allocation has to take the slow path. */
enum attention {
    ATTEND_TO_BUFFERS = 1,
    ATTEND_TO_STRESS = 2,
    ATTEND_IN_COLLECTION = 4,
};

struct objspace {
    struct ramp_runtime *runtime;
    unsigned attention;     /* atomic */
    rb_event_flag_t events; /* that someone traces; atomic */
    bool is_marking;        /* atomic */
    bool needs_pins;        /* the cycle under way compacts */
    bool is_shut_down;
};

extern struct objspace objspace;

static inline void attend(enum attention what, bool is_needed)
{
    if (is_needed)
        __atomic_fetch_or(&objspace.attention, what, __ATOMIC_RELAXED);
    else
        __atomic_fetch_and(&objspace.attention, ~(unsigned)what, __ATOMIC_RELAXED);
}

static inline bool is_attending(enum attention what)
{
    return LOAD(objspace.attention) & what;
}

static inline void tell_tracers(rb_event_flag_t event)
{
    if (UNLIKELY(LOAD(objspace.events) & event))
        rb_gc_event_hook(0, event);
}

static inline size_t size_index(size_t size)
{
    size_t units = (size - 1) / CRUBY_SMALLEST_SIZE;
    return size <= CRUBY_SMALLEST_SIZE ? 0 : 64 - (size_t)__builtin_clzll(units);
}

static inline VALUE symbol_named(const char *name)
{
    return ID2SYM(rb_intern(name));
}

/* Ruby has no way to be told of a failure while it starts or collects. */
__attribute__((noreturn, format(printf, 1, 2))) void give_up(const char *format, ...);

/* The rest are the parts' own calls, by file. */

/* blocking.c */
void start_watching(void);
void watch_while_marking(void);
void stop_watching_for_fork(void);
void watching_forked(void);

/* buffers.c. Frees between these two are the dead's, and the second returns their bytes. */
void begin_freeing_dead(void);
size_t end_freeing_dead(void);
/* The same for a free function that had to wait, and may block. */
void free_dead_late(void (*free_data)(void *data), void *data);

/* compaction.c */
size_t size_if_moved(void *object, void *unused);
void note_moved(void *from, void *to, void *unused);
void update_object(void *object, void *unused);
void update_roots(void *unused);
void begin_counting_moves(void);
void define_compaction(void);

/* control.c */
void collect(enum ramp_kind kind, enum ramp_trigger trigger, unsigned flags);
void collect_for_stress(void);
/* Whether this thread may collect by itself just now. */
bool may_collect(void);
void allow(enum ramp_permission what, bool is_allowed);
bool is_allowed(enum ramp_permission what);
/* With the VM's lock: none begins between a call with true and one with false. They nest. */
void hold_cycles(bool is_held);

/* finalizers.c */
void start_finalizers(void);
void visit_finalizers(struct ramp_visitor *visitor);
void run_due_finalizers(void);
void run_all_finalizers(void);
size_t count_due_finalizers(void);
void finalizers_forked(void);

/* freeing.c */
void free_dead(struct ramp_dead *dead, void *unused);
void free_dead_anywhere(struct ramp_dead *dead, void *unused);

/* marking.c */
void visit_roots(struct ramp_visitor *visitor, void *unused);
void trace_object(void *object, struct ramp_visitor *visitor, void *unused);
bool trace_object_anywhere(void *object, struct ramp_visitor *visitor, void *unused);

/* object_ids.c */
void start_object_ids(void);
/* For an object that has one, even if it is dead. */
VALUE known_object_id(VALUE object);
void forget_object_id(VALUE object);
void forget_addresses_of_ids(void);

/* profiler.c */
void profile_event(enum ramp_runtime_event event);
void define_profiler(void);

/* statistics.c */
struct ramp_runtime_status read_status(void);
void count_cycle(const struct ramp_runtime_status *status);
struct ramp_size_counts total_counts(const struct ramp_runtime_status *status);

/* stopping.c. The first two go around an exclusive call. */
unsigned enter_collector(void);
void leave_collector(unsigned lock_level);
void stop_ractors(void *unused);
void resume_ractors(void *unused);
bool is_on_signal_stack(void);

/* latest.c */
struct cycle_cause {
    bool has_run;
    enum ramp_kind kind;
    enum ramp_trigger trigger;
    enum ramp_escalation escalation;
    bool sweeps_at_once;
};

void note_cause(const struct ramp_runtime_status *status);
struct cycle_cause latest_cause(void);
VALUE describe_cause(struct cycle_cause cause);

#endif
