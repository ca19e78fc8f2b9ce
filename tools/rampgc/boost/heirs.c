#include "tools/rampgc/boost/heirs.h"

#include "tools/rampgc/common/memory.h"

void donors_add(struct donors *donors, struct donor donor)
{
    for (struct donor *known = donors->items; known < donors->items + donors->count; known++) {
        if (known->pid == donor.pid && known->clamp == donor.clamp &&
            known->own.value == donor.own.value && known->own.is_default == donor.own.is_default &&
            known->spawning == donor.spawning && known->child == donor.child &&
            known->is_gone == donor.is_gone) {
            *known = donor;
            return;
        }
    }
    APPEND(donors->items, donors->count) = donor;
}

void donors_expire(struct donors *donors, uint64_t scan_ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < donors->count; i++)
        if (donors->items[i].noted_ns + LONGEST_FORK_NS > scan_ns)
            donors->items[kept++] = donors->items[i];
    donors->count = kept;
}

static bool can_have_spawned(const struct donor *donor, const struct member *child)
{
    if (donor->pid == child->pid)
        return true;
    if (child->is_stray)
        return donor->spawning == SPAWNED_SURELY || donor->group == child->group;
    return child->in_new_process;
}

const struct donor *donor_of_child(const struct donors *donors, const struct member *child,
                                   int clamp)
{
    const struct donor *best = NULL;
    for (size_t i = 0; i < donors->count; i++) {
        const struct donor *donor = &donors->items[i];
        if (donor->clamp == clamp && donor->child == child->tid)
            return donor;
        /* One that started another thread may still be this one's grandparent. */
        if (donor->clamp != clamp || !can_have_spawned(donor, child))
            continue;
        if (!best || donor->spawning > best->spawning ||
            (donor->spawning == best->spawning && donor->noted_ns > best->noted_ns))
            best = donor;
    }
    return best;
}

const struct donor *donor_of_main_thread(const struct donors *donors, int pid, int clamp)
{
    for (size_t i = 0; i < donors->count; i++) {
        const struct donor *donor = &donors->items[i];
        if (donor->is_gone && donor->pid == pid && donor->clamp == clamp)
            return donor;
    }
    return NULL;
}
