#include "gc/refs/links.h"

#include <errno.h>

/* Like NULL it lies outside the heap, but it leaves the record in use. */
#define NO_TARGET ((uintptr_t)1)

static enum link_length length_of(const struct link *link)
{
    return link->chain & INDEX_TAG;
}

static struct link *find(const struct keyed *keyed, enum link_length length, uintptr_t place)
{
    struct link *link = NULL;
    while ((link = index_find(&keyed->links, place, link)) && length_of(link) != length)
        continue;
    return link;
}

static void put_at(struct keyed *keyed, struct link *link, uintptr_t place)
{
    STORE(link->place, place);
    index_insert(&keyed->links, link);
    records_note_write(&keyed->cursors, link, place);
}

static void drop(struct keyed *keyed, struct link *link)
{
    index_remove(&keyed->links, link, link->place);
    STORE(link->word, 0);
    records_free(&keyed->cursors, link);
}

int links_add(struct refs *refs, enum link_length length, uintptr_t place, uintptr_t target)
{
    struct keyed *keyed = &refs->keyed;
    struct link *link = find(keyed, length, place);
    int result = link ? -EEXIST : 0;
    if (!link) {
        if (!index_make_room(&keyed->links) ||
            !(link = records_take(&keyed->cursors, &refs->tables[RECORD_LINK])))
            return -ENOMEM;
        link->chain = length;
        put_at(keyed, link, place);
    }
    records_set(&keyed->cursors, link, target ? target : NO_TARGET);
    return result;
}

int links_move(struct refs *refs, enum link_length length, uintptr_t place, uintptr_t new_place)
{
    struct keyed *keyed = &refs->keyed;
    struct link *link = find(keyed, length, place);
    if (!link)
        return -ENOENT;
    if (place != new_place && find(keyed, length, new_place))
        return -EEXIST;
    index_remove(&keyed->links, link, place);
    put_at(keyed, link, new_place);
    return 0;
}

int links_remove(struct refs *refs, enum link_length length, uintptr_t place)
{
    struct link *link = find(&refs->keyed, length, place);
    if (link)
        drop(&refs->keyed, link);
    return link ? 0 : -ENOENT;
}

/* The object that it lay in may have been freed by hand, and its memory given back. */
static void clear(struct trial *trial, struct link *link)
{
    const struct space *space = trial->refs->space;
    size_t offset = link->place - space->map.start;
    if (offset >= space->map.size || cells_find(space, offset))
        STORE(*(ramp_word *)link->place, 0);
    trial->links_cleared++;
    drop(&trial->refs->keyed, link);
}

/* Even one in a dead object, which a finalizer may revive. */
static inline void judge_short(ramp_word *record, void *trial)
{
    struct link *link = (struct link *)record;
    if (link->word && length_of(link) == LINK_SHORT && trial_is_dead(trial, link->word))
        clear(trial, link);
}

void links_clear_short(struct trial *trial)
{
    trial_for_each(trial, RECORD_LINK, judge_short);
}

static inline void judge_the_rest(ramp_word *record, void *context)
{
    struct trial *trial = context;
    struct link *link = (struct link *)record;
    if (!link->word)
        return;
    if (trial_is_dead(trial, link->place))
        drop(&trial->refs->keyed, link);
    else if (length_of(link) == LINK_LONG && trial_is_dead(trial, link->word))
        clear(trial, link);
}

void links_clear_the_rest(struct trial *trial)
{
    trial_for_each(trial, RECORD_LINK, judge_the_rest);
}
