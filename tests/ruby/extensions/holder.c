/* An extension in the old style: no barrier, references in malloc memory, and functions that count
 * on being alone. */
#include <ruby/ruby.h>
#include <ruby/thread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define SLOTS 4

struct holder {
    VALUE *slots;
    ssize_t declared;
};

static size_t freed;
static size_t calls_on_collector_threads;

static void note_thread(void)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    calls_on_collector_threads += strncmp(name, "rampgc-", strlen("rampgc-")) == 0;
}

static void mark_holder(void *data)
{
    const struct holder *holder = data;
    note_thread();
    for (size_t slot = 0; holder->slots && slot < SLOTS; slot++)
        rb_gc_mark(holder->slots[slot]);
}

/* Extensions do mix the two allocators, which works on the default collector. */
static void free_holder(void *data)
{
    struct holder *holder = data;
    note_thread();
    rb_gc_adjust_memory_usage(-holder->declared);
    ruby_xfree(holder->slots);
    free(holder);
    freed++;
}

static const rb_data_type_t holder_type = {
    .wrap_struct_name = "holder",
    .function = {.dmark = mark_holder, .dfree = free_holder},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY,
};

static void free_late(void *buffer)
{
    ruby_xfree(buffer);
}

static const rb_data_type_t late_type = {.wrap_struct_name = "late",
                                         .function = {.dfree = free_late}};

/* A buffer whose free function has to wait until the collection is over. */
static VALUE make_late(VALUE klass, VALUE bytes)
{
    (void)klass;
    return rb_data_typed_object_wrap(rb_cObject, ruby_xmalloc(NUM2SIZET(bytes)), &late_type);
}

static const rb_data_type_t liar_type = {
    .wrap_struct_name = "liar",
    .function = {.dmark = mark_holder, .dfree = free_holder},
    .parent = &holder_type,
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED,
};

static void allocate_in_hook(rb_event_flag_t event, const rb_internal_thread_event_data_t *thread,
                             void *count)
{
    (void)event, (void)thread;
    for (size_t made = 0; made < (size_t)count; made++)
        rb_ary_new();
}

static VALUE allocate_when_resumed(VALUE klass, VALUE count)
{
    rb_internal_thread_add_event_hook(allocate_in_hook, RUBY_INTERNAL_THREAD_EVENT_RESUMED,
                                      (void *)NUM2SIZET(count));
    return klass;
}

static VALUE allocate_as(VALUE klass, const rb_data_type_t *type)
{
    VALUE self = rb_data_typed_object_zalloc(klass, sizeof(struct holder), type);
    ((struct holder *)DATA_PTR(self))->slots = calloc(SLOTS, sizeof(VALUE));
    return self;
}

/* One that claims to have a barrier. */
static VALUE make_liar(VALUE klass)
{
    return allocate_as(klass, &liar_type);
}

static VALUE allocate(VALUE klass)
{
    return allocate_as(klass, &holder_type);
}

static struct holder *holder_of(VALUE self)
{
    return rb_check_typeddata(self, &holder_type);
}

static VALUE get(VALUE self, VALUE slot)
{
    return holder_of(self)->slots[NUM2ULONG(slot) % SLOTS];
}

static VALUE set(VALUE self, VALUE slot, VALUE value)
{
    return holder_of(self)->slots[NUM2ULONG(slot) % SLOTS] = value;
}

static VALUE declare(VALUE self, VALUE bytes)
{
    holder_of(self)->declared += NUM2SSIZET(bytes);
    rb_gc_adjust_memory_usage(NUM2SSIZET(bytes));
    return self;
}

static VALUE count_freed(VALUE klass)
{
    (void)klass;
    return SIZET2NUM(freed);
}

static VALUE count_strays(VALUE klass)
{
    (void)klass;
    return SIZET2NUM(calls_on_collector_threads);
}

void Init_holder(void);

void Init_holder(void)
{
    VALUE klass = rb_define_class("Holder", rb_cObject);
    rb_define_alloc_func(klass, allocate);
    rb_define_method(klass, "[]", get, 1);
    rb_define_method(klass, "[]=", set, 2);
    rb_define_method(klass, "declare", declare, 1);
    rb_define_singleton_method(klass, "late", make_late, 1);
    rb_define_singleton_method(klass, "liar", make_liar, 0);
    rb_define_singleton_method(klass, "allocate_when_resumed", allocate_when_resumed, 1);
    rb_define_singleton_method(klass, "freed", count_freed, 0);
    rb_define_singleton_method(klass, "calls_on_collector_threads", count_strays, 0);
}
