/* An extension in the old style: no barrier, references in malloc memory, and functions that count
 * on being alone. */
#include <ruby/ruby.h>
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

static VALUE allocate(VALUE klass)
{
    VALUE self = rb_data_typed_object_zalloc(klass, sizeof(struct holder), &holder_type);
    ((struct holder *)DATA_PTR(self))->slots = calloc(SLOTS, sizeof(VALUE));
    return self;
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
    rb_define_singleton_method(klass, "freed", count_freed, 0);
    rb_define_singleton_method(klass, "calls_on_collector_threads", count_strays, 0);
}
