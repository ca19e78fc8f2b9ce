/* Which memory stands for a stopped thread's stack, wherever it was running. */
#ifndef RAMPGC_GC_LIBGC_STACKS_H
#define RAMPGC_GC_LIBGC_STACKS_H

#include "gc/libgc/layer.h"

/* More than a frame that holds nothing but the registers which a call must preserve. */
#define SPILLED_WORDS 32

struct thread_stack {
    uintptr_t low; /* of the stack that the thread was started on */
    uintptr_t high;
    uintptr_t given_bottom; /* by the program, for a stack of its own making */
    bool follows_variable;  /* it started the collector, so GC_stackbottom stands for that */
    uintptr_t bottom;       /* that, for the pause under way */
    uintptr_t parked_at;
    bool grows; /* the first thread's, whose `low` is only as far as it is known to reach */

    /* As published. */
    uintptr_t top;
    uintptr_t alternate_high; /* if it is on its signal stack, else 0 */
    bool has_registers;       /* in `registers`, because they are not on the stack */
    uintptr_t registers[SPILLED_WORDS];
};

/* For the calling thread. Returns 0 or an errno. */
int stacks_init(struct thread_stack *stack);

/* Whether that is in the stack that the thread was started on. */
bool stacks_is_own(const struct thread_stack *stack, uintptr_t address);

/* By the thread itself, in a signal handler or not. */
void stacks_publish(struct thread_stack *stack, uintptr_t top);

/* Copies the frame of its caller, which has spilled the registers there and is going to return. */
void stacks_keep_registers(struct thread_stack *stack);

/* In a pause: takes the bottom as the program has it now, for the visits. */
void stacks_fix_bottom(struct thread_stack *stack);
void stacks_visit(const struct thread_stack *stack, struct ramp_visitor *visitor);

#endif
