#include "gc/libgc/links.h"

#include "gc/libgc/survival.h"
#include "gc/libgc/table.h"

/* From a link's address to its target's. */
static struct table short_links;
static struct table long_links;

static void check_alignment(void **link, const char *call)
{
    if (!link || (uintptr_t)link % WORD_SIZE)
        layer_fail("%s was given %p, which is not an aligned address", call, (void *)link);
}

static int add(struct table *links, void **link, const void *target)
{
    layer_lock();
    struct entry *entry = table_find(links, (uintptr_t)link);
    int result = entry ? GC_DUPLICATE : GC_SUCCESS;
    if (!survival_keep(link, target) ||
        (!entry && !table_add(links, (uintptr_t)link, (uintptr_t)target)))
        result = GC_NO_MEMORY;
    else if (entry)
        entry->value = (uintptr_t)target;
    layer_unlock();
    return result;
}

static int move_locked(struct table *links, void **link, void **new_link)
{
    struct entry *entry = table_find(links, (uintptr_t)link);
    if (!entry)
        return GC_NOT_FOUND;
    if (link == new_link)
        return GC_SUCCESS;
    if (table_find(links, (uintptr_t)new_link))
        return GC_DUPLICATE;
    /* Callers take any result but the three here to be impossible. */
    if (!survival_keep(new_link, NULL))
        layer_fail("out of memory for the table of links");
    uintptr_t target = entry->value;
    table_remove(links, entry);
    table_add(links, (uintptr_t)new_link, target);
    return GC_SUCCESS;
}

static int move(struct table *links, void **link, void **new_link)
{
    layer_lock();
    int result = move_locked(links, link, new_link);
    layer_unlock();
    return result;
}

static int drop(struct table *links, void **link)
{
    layer_lock();
    struct entry *entry = table_find(links, (uintptr_t)link);
    if (entry)
        table_remove(links, entry);
    layer_unlock();
    return entry != NULL;
}

int GC_general_register_disappearing_link(void **link, const void *target)
{
    check_alignment(link, __func__);
    return add(&short_links, link, target);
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
    return move(&short_links, link, new_link);
}

int GC_unregister_disappearing_link(void **link)
{
    return drop(&short_links, link);
}

int GC_register_long_link(void **link, const void *target)
{
    check_alignment(link, __func__);
    return add(&long_links, link, target);
}

int GC_move_long_link(void **link, void **new_link)
{
    check_alignment(new_link, __func__);
    return move(&long_links, link, new_link);
}

int GC_unregister_long_link(void **link)
{
    return drop(&long_links, link);
}

static bool clear_if_dead(const struct entry *entry)
{
    bool dead = survival_is_dead(entry->value);
    if (dead)
        *(void **)entry->key = NULL;
    return dead;
}

static bool lies_in_dead_object(const struct entry *entry)
{
    return survival_is_dead(entry->key);
}

size_t links_clear_short(void)
{
    return table_remove_if(&short_links, clear_if_dead);
}

size_t links_clear_long(void)
{
    table_remove_if(&short_links, lies_in_dead_object);
    table_remove_if(&long_links, lies_in_dead_object);
    return table_remove_if(&long_links, clear_if_dead);
}

size_t links_count(void)
{
    return LOAD(short_links.count) + LOAD(long_links.count);
}
