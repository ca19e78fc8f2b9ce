/* Tells AddressSanitizer and ThreadSanitizer of fibers. In a program with neither it does nothing.
 */
#ifndef RAMPGC_GC_MUTATOR_FIBER_NOTES_H
#define RAMPGC_GC_MUTATOR_FIBER_NOTES_H

#include <stdbool.h>
#include <stddef.h>

/* A thread's own stack starts as zeros, and is filled in when it is first left. */
struct fiber_notes {
    const void *bottom;
    size_t size;
    void *fake_stack;
    void *tsan_fiber;
    bool by_embedder;
    bool arriving;
};

void fiber_notes_open(struct fiber_notes *notes, const void *bottom, size_t size, bool by_embedder);
void fiber_notes_close(struct fiber_notes *notes);

/* Just before a jump, and first thing after it. `home` is the arriving thread's own stack. */
void fiber_notes_depart(struct fiber_notes *from, struct fiber_notes *to);
void fiber_notes_arrive(struct fiber_notes *notes, struct fiber_notes *home);

#endif
