/* The part of libgc 8.2's binary interface that we export. Programs include libgc's own headers;
 * a test compiles this one after those, to show that the two agree. */
#ifndef RAMPGC_GC_LIBGC_API_H
#define RAMPGC_GC_LIBGC_API_H

#include <pthread.h>
#include <signal.h>
#include <stddef.h>

#ifndef GC_H
typedef unsigned long GC_word;

#define GC_SUCCESS 0
#define GC_DUPLICATE 1
#define GC_NO_MEMORY 2
#define GC_UNIMPLEMENTED 3
#define GC_NOT_FOUND 4
#define GC_TIME_UNLIMITED 999999
/* Where the call came from. Some architectures have a return address first; none is read. */
#define GC_EXTRA_PARAMS const char *file, int line

typedef enum {
    GC_EVENT_START,
    GC_EVENT_MARK_START,
    GC_EVENT_MARK_END,
    GC_EVENT_RECLAIM_START,
    GC_EVENT_RECLAIM_END,
    GC_EVENT_END,
    GC_EVENT_PRE_STOP_WORLD,
    GC_EVENT_POST_STOP_WORLD,
    GC_EVENT_PRE_START_WORLD,
    GC_EVENT_POST_START_WORLD,
    GC_EVENT_THREAD_SUSPENDED,
    GC_EVENT_THREAD_UNSUSPENDED,
} GC_EventType;

struct GC_stack_base {
    void *mem_base;
};

struct GC_timeval_s {
    unsigned long tv_ms;
    unsigned long tv_nsec;
};

struct GC_finalizer_closure {
    void (*proc)(void *object, void *data);
    void *cd;
};

struct GC_prof_stats_s {
    GC_word heapsize_full;
    GC_word free_bytes_full;
    GC_word unmapped_bytes;
    GC_word bytes_allocd_since_gc;
    GC_word allocd_bytes_before_gc;
    GC_word non_gc_bytes;
    GC_word gc_no;
    GC_word markers_m1;
    GC_word bytes_reclaimed_since_gc;
    GC_word reclaimed_bytes_before_gc;
    GC_word expl_freed_bytes_since_gc;
    GC_word obtained_from_os_bytes;
};
#endif

/* A descriptor's two low bits say what the rest is. */
enum descriptor_tag {
    DESCRIPTOR_LENGTH,     /* bytes to scan */
    DESCRIPTOR_BITMAP,     /* the top bit stands for the first word */
    DESCRIPTOR_PROCEDURE,  /* a procedure's index, and above it an argument */
    DESCRIPTOR_PER_OBJECT, /* where to find the real one */
};
#define DESCRIPTOR_TAG_BITS 2
#define PROCEDURE_INDEX_BITS 6
#define INDIRECT_DESCRIPTOR_BIAS 0x10

enum built_in_kind {
    KIND_ATOMIC,
    KIND_NORMAL,
    KIND_UNCOLLECTABLE,
    KIND_ATOMIC_UNCOLLECTABLE,
};

struct GC_ms_entry;
typedef struct GC_ms_entry *mark_procedure(GC_word *object, struct GC_ms_entry *top,
                                           struct GC_ms_entry *limit, GC_word argument);
typedef void notice_fn(void);
typedef void *call_fn(void *data);
typedef void *out_of_memory_fn(size_t size);
typedef void finalizer_fn(void *object, void *data);
typedef void object_fn(void *object);
typedef void warning_fn(char *format, GC_word argument);
typedef void abort_fn(const char *message);
typedef void event_fn(GC_EventType event);
typedef void thread_event_fn(GC_EventType event, void *thread);
typedef void resize_fn(GC_word size);
typedef int stop_fn(void);
typedef int static_roots_fn(const char *library, void *start, size_t size);

#pragma GCC visibility push(default)

/* A variable with its two accessors. */
#define GC_SETTING(type, name)         \
    extern __typeof__(type) GC_##name; \
    void GC_set_##name(type value);    \
    type GC_get_##name(void)
/* The accessors alone. */
#define GC_ACCESSORS(type, name)    \
    void GC_set_##name(type value); \
    type GC_get_##name(void)

/* start.c */
void GC_init(void);
int GC_is_init_called(void);
unsigned GC_get_version(void);
void GC_set_max_heap_size(GC_word bytes);
int GC_expand_hp(size_t bytes);
GC_ACCESSORS(int, pages_executable);
extern void *GC_least_plausible_heap_addr;
extern void *GC_greatest_plausible_heap_addr;
void GC_set_handle_fork(int mode);
void GC_atfork_prepare(void);
void GC_atfork_parent(void);
void GC_atfork_child(void);

/* allocation.c */
void *GC_malloc(size_t size);
void *GC_malloc_atomic(size_t size);
void *GC_malloc_ignore_off_page(size_t size);
void *GC_malloc_atomic_ignore_off_page(size_t size);
void *GC_malloc_uncollectable(size_t size);
void *GC_malloc_atomic_uncollectable(size_t size);
void *GC_malloc_stubborn(size_t size);
void *GC_malloc_kind(size_t size, int kind);
void *GC_malloc_kind_global(size_t size, int kind);
void *GC_generic_malloc(size_t size, int kind);
void *GC_generic_malloc_ignore_off_page(size_t size, int kind);
void *GC_generic_malloc_uncollectable(size_t size, int kind);
void *GC_generic_or_special_malloc(size_t size, int kind);
void *GC_malloc_many(size_t size);
void GC_generic_malloc_many(size_t size, int kind, void **list);
GC_SETTING(int, all_interior_pointers);
GC_SETTING(out_of_memory_fn *, oom_fn);

/* freeing.c */
void GC_free(void *address);

/* objects.c */
void *GC_realloc(void *object, size_t size);
void *GC_memalign(size_t alignment, size_t size);
int GC_posix_memalign(void **result, size_t alignment, size_t size);
char *GC_strdup(const char *text);
char *GC_strndup(const char *text, size_t most);
void *GC_base(void *address);
size_t GC_size(const void *object);
int GC_get_kind_and_size(const void *object, size_t *size);
int GC_is_heap_ptr(const void *address);
void *GC_is_visible(void *address);
void *GC_is_valid_displacement(void *address);
void *GC_same_obj(void *first, void *second);
void *GC_pre_incr(void **pointer, ptrdiff_t bytes);
void *GC_post_incr(void **pointer, ptrdiff_t bytes);
extern object_fn *GC_is_visible_print_proc;
extern object_fn *GC_is_valid_displacement_print_proc;
extern void (*GC_same_obj_print_proc)(void *first, void *second);
void GC_register_displacement(size_t offset);
void GC_ptr_store_and_dirty(void *slot, const void *value);
void GC_change_stubborn(const void *object);
void GC_end_stubborn_change(const void *object);
void GC_noop1(GC_word word);

/* kinds.c */
void **GC_new_free_list(void);
void **GC_new_free_list_inner(void);
unsigned GC_new_kind(void **free_list, GC_word descriptor, int add_size, int clear);
unsigned GC_new_kind_inner(void **free_list, GC_word descriptor, int add_size, int clear);

/* descriptors.c */
unsigned GC_new_proc(mark_procedure *procedure);
unsigned GC_new_proc_inner(mark_procedure *procedure);
struct GC_ms_entry *GC_mark_and_push(void *object, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit, void **source);
GC_word GC_make_descriptor(const GC_word *bitmap, size_t bits);
void *GC_malloc_explicitly_typed(size_t size, GC_word descriptor);
void *GC_malloc_explicitly_typed_ignore_off_page(size_t size, GC_word descriptor);
void *GC_calloc_explicitly_typed(size_t count, size_t size, GC_word descriptor);

/* ranges.c */
void GC_add_roots(void *start, void *end);
void GC_remove_roots(void *start, void *end);
void GC_clear_roots(void);
void GC_exclude_static_roots(void *start, void *end);
void GC_clear_exclusion_table(void);
void GC_register_has_static_roots_callback(static_roots_fn *has_roots);
GC_SETTING(int, no_dls);

/* pushed.c */
GC_SETTING(notice_fn *, push_other_roots);
void GC_push_all(void *start, void *end);
void GC_push_all_eager(void *start, void *end);
void GC_push_conditional(void *start, void *end, int all);
void GC_set_mark_bit(const void *object);

/* lasting.c */
GC_SETTING(GC_word, non_gc_bytes);

/* cycles.c */
void GC_gcollect(void);
void GC_gcollect_and_unmap(void);
int GC_try_to_collect(stop_fn *should_stop);
int GC_collect_a_little(void);
void GC_start_incremental_collection(void);
void GC_enable_incremental(void);
int GC_is_incremental_mode(void);
int GC_incremental_protection_needs(void);
void GC_disable(void);
void GC_enable(void);
int GC_is_disabled(void);
extern int GC_dont_gc;
extern GC_word GC_gc_no;
GC_word GC_get_gc_no(void);
GC_ACCESSORS(int, disable_automatic_collection);
GC_ACCESSORS(stop_fn *, stop_func);
GC_ACCESSORS(notice_fn *, start_callback);
GC_ACCESSORS(event_fn *, on_collection_event);
GC_SETTING(resize_fn *, on_heap_resize);

/* finalization.c */
#define GC_REGISTRAR(name)                                                             \
    void name(void *object, finalizer_fn *finalize, void *data, finalizer_fn **former, \
              void **former_data)
GC_REGISTRAR(GC_register_finalizer);
GC_REGISTRAR(GC_register_finalizer_ignore_self);
GC_REGISTRAR(GC_register_finalizer_no_order);
GC_REGISTRAR(GC_register_finalizer_unreachable);
int GC_should_invoke_finalizers(void);
int GC_invoke_finalizers(void);
void GC_finalize_all(void);
void GC_init_finalized_malloc(void);
void *GC_finalized_malloc(size_t size, const struct GC_finalizer_closure *closure);
GC_SETTING(int, finalize_on_demand);
GC_SETTING(int, java_finalization);
GC_SETTING(notice_fn *, finalizer_notifier);
GC_ACCESSORS(object_fn *, await_finalize_proc);

/* links.c */
int GC_register_disappearing_link(void **link);
int GC_general_register_disappearing_link(void **link, const void *target);
int GC_move_disappearing_link(void **link, void **new_link);
int GC_unregister_disappearing_link(void **link);
int GC_register_long_link(void **link, const void *target);
int GC_move_long_link(void **link, void **new_link);
int GC_unregister_long_link(void **link);

/* threads.c */
void GC_allow_register_threads(void);
int GC_register_my_thread(const struct GC_stack_base *base);
int GC_unregister_my_thread(void);
int GC_thread_is_registered(void);
void *GC_do_blocking(call_fn *function, void *data);
void *GC_call_with_gc_active(call_fn *function, void *data);

/* stacks.c */
int GC_get_stack_base(struct GC_stack_base *base);
void *GC_call_with_stack_base(void *(*function)(struct GC_stack_base *base, void *data),
                              void *data);
void *GC_get_my_stackbottom(struct GC_stack_base *base);
void GC_set_stackbottom(void *thread, const struct GC_stack_base *base);
void GC_register_altstack(void *stack, GC_word size, void *alternate, GC_word alternate_size);
void *GC_clear_stack(void *result);
extern char *GC_stackbottom;

/* stopping.c */
GC_ACCESSORS(int, suspend_signal);
GC_ACCESSORS(int, thr_restart_signal);
GC_ACCESSORS(thread_event_fn *, on_thread_event);
void GC_stop_world_external(void);
void GC_start_world_external(void);

/* lock.c */
void GC_alloc_lock(void);
void GC_alloc_unlock(void);
void *GC_call_with_alloc_lock(call_fn *function, void *data);

/* wrappers.c */
int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, call_fn *start,
                      void *argument);
int GC_pthread_join(pthread_t thread, void **result);
int GC_pthread_detach(pthread_t thread);
int GC_pthread_cancel(pthread_t thread);
__attribute__((noreturn)) void GC_pthread_exit(void *result);
int GC_pthread_sigmask(int how, const sigset_t *signals, sigset_t *before);
void *GC_dlopen(const char *path, int mode);

/* statistics.c */
size_t GC_get_heap_size(void);
size_t GC_get_free_bytes(void);
size_t GC_get_unmapped_bytes(void);
size_t GC_get_bytes_since_gc(void);
size_t GC_get_expl_freed_bytes_since_gc(void);
size_t GC_get_total_bytes(void);
size_t GC_get_memory_use(void);
size_t GC_get_obtained_from_os_bytes(void);
void GC_start_performance_measurement(void);
unsigned long GC_get_full_gc_total_time(void);
void GC_get_heap_usage_safe(GC_word *heap_size, GC_word *free_bytes, GC_word *unmapped_bytes,
                            GC_word *bytes_since_gc, GC_word *total_bytes);
size_t GC_get_prof_stats(struct GC_prof_stats_s *stats, size_t size);
size_t GC_get_prof_stats_unsafe(struct GC_prof_stats_s *stats, size_t size);
void GC_dump(void);
void GC_dump_named(const char *name);

/* messages.c */
GC_ACCESSORS(warning_fn *, warn_proc);
void GC_ignore_warn_proc(char *format, GC_word argument);
GC_ACCESSORS(abort_fn *, abort_func);
extern abort_fn *GC_on_abort;
void GC_abort_on_oom(void);

/* tuning.c */
GC_SETTING(GC_word, free_space_divisor);
GC_SETTING(GC_word, max_retries);
GC_SETTING(int, dont_expand);
GC_SETTING(int, dont_precollect);
GC_SETTING(int, full_freq);
GC_SETTING(unsigned long, time_limit);
extern int GC_use_entire_heap;
GC_ACCESSORS(struct GC_timeval_s, time_limit_tv);
GC_ACCESSORS(GC_word, allocd_bytes_per_finalizer);
GC_ACCESSORS(size_t, min_bytes_allocd);
GC_ACCESSORS(int, rate);
GC_ACCESSORS(int, max_prior_attempts);
GC_ACCESSORS(int, force_unmap_on_gcollect);
GC_ACCESSORS(int, manual_vdb_allowed);
GC_SETTING(int, find_leak);
extern int GC_parallel;
int GC_get_parallel(void);
void GC_set_markers_count(unsigned count);
void GC_start_mark_threads(void);

/* debug.c */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration */
#define GC_DEBUG_ALLOCATOR(name) void *GC_debug_##name(size_t size, GC_EXTRA_PARAMS)
GC_DEBUG_ALLOCATOR(malloc);
GC_DEBUG_ALLOCATOR(malloc_atomic);
GC_DEBUG_ALLOCATOR(malloc_ignore_off_page);
GC_DEBUG_ALLOCATOR(malloc_atomic_ignore_off_page);
GC_DEBUG_ALLOCATOR(malloc_uncollectable);
GC_DEBUG_ALLOCATOR(malloc_atomic_uncollectable);
GC_DEBUG_ALLOCATOR(malloc_stubborn);
GC_REGISTRAR(GC_debug_register_finalizer);
GC_REGISTRAR(GC_debug_register_finalizer_ignore_self);
GC_REGISTRAR(GC_debug_register_finalizer_no_order);
GC_REGISTRAR(GC_debug_register_finalizer_unreachable);
void *GC_debug_generic_or_special_malloc(size_t size, int kind, GC_EXTRA_PARAMS);
void *GC_debug_malloc_replacement(size_t size);
void *GC_debug_realloc_replacement(void *object, size_t size);
void *GC_debug_realloc(void *object, size_t size, GC_EXTRA_PARAMS);
char *GC_debug_strdup(const char *text, GC_EXTRA_PARAMS);
char *GC_debug_strndup(const char *text, size_t most, GC_EXTRA_PARAMS);
void GC_debug_free(void *object);
void GC_debug_ptr_store_and_dirty(void *slot, const void *value);
void GC_debug_register_displacement(size_t offset);
void GC_debug_change_stubborn(const void *object);
void GC_debug_end_stubborn_change(const void *object);
void GC_register_describe_type_fn(int kind, void (*describe)(void *object, char *text));
size_t GC_get_debug_header_size(void);
#ifndef GC_MARK_H /* which leaves out the const */
extern const size_t GC_debug_header_size;
#endif

#pragma GCC visibility pop
#endif
