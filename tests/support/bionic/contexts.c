/* As much of swapcontext as the tests of fibers need. A context is only a stack pointer: the
 * registers lie on its stack, and the signal mask is left alone. */
#include "tests/support/bionic/missing.h"

#ifdef __BIONIC__
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

struct start {
    void (*function)(unsigned, unsigned);
    unsigned arguments[2];
    const ucontext_t *link;
};

__attribute__((visibility("hidden"))) void switch_stacks(void *from, const void *to);
__attribute__((visibility("hidden"))) void enter_new_stack(void);

#ifdef __x86_64__
struct saved {
    const struct start *start; /* rbx */
    uintptr_t others[5];
    void (*resume)(void);
};

__asm__(".text; .balign 16\n"
        "switch_stacks: push %rbp; push %r15; push %r14; push %r13; push %r12; push %rbx\n"
        "mov %rsp, (%rdi); mov (%rsi), %rsp\n"
        "pop %rbx; pop %r12; pop %r13; pop %r14; pop %r15; pop %rbp; ret\n"
        "enter_new_stack: mov %rbx, %rdi; call run_context");
#else
struct saved {
    const struct start *start; /* x19 */
    uintptr_t others[10];
    void (*resume)(void); /* x30 */
    double floats[8];
};

__asm__(".text; .balign 16\n"
        "switch_stacks: stp x19, x20, [sp, -160]!; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]\n"
        "stp x25, x26, [sp, 48]; stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]\n"
        "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]\n"
        "stp d14, d15, [sp, 144]; mov x2, sp; str x2, [x0]; ldr x2, [x1]; mov sp, x2\n"
        "ldp d14, d15, [sp, 144]; ldp d12, d13, [sp, 128]; ldp d10, d11, [sp, 112]\n"
        "ldp d8, d9, [sp, 96]; ldp x29, x30, [sp, 80]; ldp x27, x28, [sp, 64]\n"
        "ldp x25, x26, [sp, 48]; ldp x23, x24, [sp, 32]; ldp x21, x22, [sp, 16]\n"
        "ldp x19, x20, [sp], 160; ret\n"
        "enter_new_stack: mov x0, x19; bl run_context");
#endif

__attribute__((used)) static void run_context(const struct start *start)
{
    start->function(start->arguments[0], start->arguments[1]);
    switch_stacks(&(void *){NULL}, &start->link->uc_mcontext);
}

int getcontext(ucontext_t *context)
{
    memset(context, 0, sizeof *context);
    return 0;
}

void makecontext(ucontext_t *context, void (*function)(void), int count, ...)
{
    uintptr_t top = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    struct start *start = (struct start *)((top - sizeof *start) & ~(uintptr_t)15);
    *start = (struct start){(void (*)(unsigned, unsigned))function, .link = context->uc_link};
    va_list arguments;
    va_start(arguments, count);
    for (int index = 0; index < count; index++)
        start->arguments[index] = va_arg(arguments, unsigned);
    va_end(arguments);
    struct saved *saved = (struct saved *)start - 1;
    *saved = (struct saved){start, .resume = enter_new_stack};
    memcpy(&context->uc_mcontext, &saved, sizeof(void *));
}

int swapcontext(ucontext_t *from, const ucontext_t *to)
{
    switch_stacks(&from->uc_mcontext, &to->uc_mcontext);
    return 0;
}
#endif
