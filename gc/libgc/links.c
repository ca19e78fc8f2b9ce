/* Disappearing links. */
#include "gc/libgc/layer.h"

#include <errno.h>

static void check_alignment(void **link, const char *call)
{
    if (!link || (uintptr_t)link % WORD_SIZE)
        layer_fail("%s was given %p, which is not an aligned address", call, (void *)link);
}

static int in_libgc_terms(int error)
{
    return !error             ? GC_SUCCESS
           : error == -EEXIST ? GC_DUPLICATE
           : error == -ENOENT ? GC_NOT_FOUND
                              : GC_NO_MEMORY;
}

static int add(enum link_length length, void **link, const void *target)
{
    GC_init();
    layer_lock();
    int error = host_link_add(the_heap, length, link, target);
    layer_unlock();
    return in_libgc_terms(error);
}

static int move(enum link_length length, void **link, void **new_link)
{
    layer_lock();
    int error = the_heap ? host_link_move(the_heap, length, link, new_link) : -ENOENT;
    layer_unlock();
    return in_libgc_terms(error);
}

static int drop(enum link_length length, void **link)
{
    layer_lock();
    bool dropped = the_heap && host_link_remove(the_heap, length, link) == 0;
    layer_unlock();
    return dropped;
}

int GC_general_register_disappearing_link(void **link, const void *target)
{
    check_alignment(link, __func__);
    return add(LINK_SHORT, link, target);
}

int GC_register_disappearing_link(void **link)
{
    void *holder = GC_base(link);
    if (!holder)
        layer_fail("%s was given %p, which is not in an object", __func__, (void *)link);
    return GC_general_register_disappearing_link(link, holder);
}

int GC_move_disappearing_link(void **link, void **new_link)
{
    check_alignment(new_link, __func__);
    return move(LINK_SHORT, link, new_link);
}

int GC_unregister_disappearing_link(void **link)
{
    return drop(LINK_SHORT, link);
}

int GC_register_long_link(void **link, const void *target)
{
    check_alignment(link, __func__);
    return add(LINK_LONG, link, target);
}

int GC_move_long_link(void **link, void **new_link)
{
    check_alignment(new_link, __func__);
    return move(LINK_LONG, link, new_link);
}

int GC_unregister_long_link(void **link)
{
    return drop(LINK_LONG, link);
}
