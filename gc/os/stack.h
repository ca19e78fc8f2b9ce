/* Where a C stack lies. */
#ifndef RAMPGC_GC_OS_STACK_H
#define RAMPGC_GC_OS_STACK_H

#include "gc/include/basics.h"

struct stack {
    uintptr_t bottom;
    uintptr_t low; /* how far it is in use, while its thread is stopped or its fiber parked */
    uintptr_t high;
    void *asan_fake_stack;
    bool grows; /* the main thread's, whose `bottom` is only as far as it is known to reach */
};

/* The calling thread's, with nothing on it to scan yet. */
int stack_init(struct stack *stack);

/* An address below all of the caller's frame. */
uintptr_t stack_below_caller(void);

/* Zeroes the stack just below the caller, where the collector's own frames are about to lie. Their
 * padding and unset variables would otherwise show a scan what deeper calls left there. */
void stack_scrub(void);

/* Sets `low` to that, unless the caller runs on another stack. */
bool stack_publish(struct stack *stack, uintptr_t low);

/* Whether the caller runs on it. */
bool stack_is_current(struct stack *stack);

#endif
