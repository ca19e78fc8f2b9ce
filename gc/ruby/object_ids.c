/* Object ids, which are never given out twice. The VM's lock guards them. */
#include "gc/ruby/objspace.h"

static struct ramp_weak_table *ids;
static uintptr_t next_id = CRUBY_ID_STEP;
/* The other way, for ObjectSpace._id2ref. Few programs call that, so it is made when one does. */
static st_table *addresses;

void start_object_ids(void)
{
    if (!(ids = ramp_weak_table_new(objspace.runtime)))
        give_up("there is no memory for the table of object ids");
}

VALUE known_object_id(VALUE object)
{
    uintptr_t id;
    if (!ramp_weak_table_get(ids, (void *)object, &id))
        rb_bug("rampgc: %p is flagged as having an id, and has none", (void *)object);
    return id;
}

static void note_address(void *object, uintptr_t id, void *unused)
{
    (void)unused;
    st_insert(addresses, id, (st_data_t)object);
}

static VALUE note_one_address(VALUE object)
{
    note_address((void *)object, known_object_id(object), NULL);
    return Qnil;
}

static VALUE note_all_addresses(VALUE unused)
{
    (void)unused;
    addresses = st_init_numtable();
    ramp_weak_table_each(ids, note_address, NULL);
    return Qnil;
}

/* The table may grow, and a collection from that malloc would take entries out of it. If the malloc
 * raises, the table lacks an entry, and is made anew when it is next needed. */
static void add_addresses(VALUE (*note)(VALUE), VALUE argument)
{
    int raised;
    hold_cycles(true);
    rb_protect(note, argument, &raised);
    hold_cycles(false);
    if (!raised)
        return;
    forget_addresses_of_ids();
    rb_jump_tag(raised);
}

/* Returns 0 if there is no memory. A tracer may ask of an object that is being freed. */
static VALUE give_id(VALUE object)
{
    VALUE id = LONG2FIX((long)next_id);
    next_id += CRUBY_ID_STEP;
    if (!ramp_runtime_is_live(objspace.runtime, (void *)object))
        return id;
    if (ramp_weak_table_put(ids, (void *)object, id) != 0)
        return 0;
    FL_SET_RAW(object, FL_SEEN_OBJ_ID);
    if (addresses)
        add_addresses(note_one_address, object);
    return id;
}

VALUE rb_gc_impl_object_id(void *unused, VALUE object)
{
    (void)unused;
    unsigned lock_level = rb_gc_vm_lock();
    uintptr_t id;
    if (!FL_TEST_RAW(object, FL_SEEN_OBJ_ID) || !ramp_weak_table_get(ids, (void *)object, &id))
        id = give_id(object);
    rb_gc_vm_unlock(lock_level);
    if (!id)
        rb_memerror();
    return id;
}

void forget_object_id(VALUE object)
{
    st_data_t id;
    if (addresses && ramp_weak_table_get(ids, (void *)object, &id))
        st_delete(addresses, &id, NULL);
}

void forget_addresses_of_ids(void)
{
    if (addresses)
        st_free_table(addresses);
    addresses = NULL;
}

VALUE rb_gc_impl_object_id_to_ref(void *unused, VALUE id)
{
    (void)unused;
    unsigned lock_level = rb_gc_vm_lock();
    if (!addresses)
        add_addresses(note_all_addresses, Qnil);
    st_data_t object;
    bool is_live =
        st_lookup(addresses, id, &object) && ramp_runtime_is_live(objspace.runtime, (void *)object);
    bool was_given = FIXNUM_P(id) && (uintptr_t)FIX2LONG(id) < next_id;
    rb_gc_vm_unlock(lock_level);
    if (!is_live)
        rb_raise(rb_eRangeError, "%+" PRIsVALUE " is %s", rb_obj_as_string(id),
                 was_given ? "recycled object" : "not id value");
    return object;
}
