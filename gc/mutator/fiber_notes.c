#include "gc/mutator/fiber_notes.h"

/* Weak, so that a plain build of the library serves a sanitized program. */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
OPTIONAL void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom,
                                              size_t *old_size);
OPTIONAL void *__tsan_get_current_fiber(void);
OPTIONAL void *__tsan_create_fiber(unsigned flags);
OPTIONAL void __tsan_destroy_fiber(void *fiber);
OPTIONAL void __tsan_switch_to_fiber(void *fiber, unsigned flags);

/* These return under another fiber's identity than they were entered with. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

void fiber_notes_open(struct fiber_notes *notes, const void *bottom, size_t size, bool by_embedder)
{
    *notes = (struct fiber_notes){.bottom = bottom, .size = size, .by_embedder = by_embedder};
    if (__tsan_create_fiber && !by_embedder)
        notes->tsan_fiber = __tsan_create_fiber(0);
}

/* AddressSanitizer frees a fake stack only as its fiber leaves for good, so we act that out. */
UNSANITIZED static void free_fake_stack(const struct fiber_notes *notes)
{
    struct fiber_notes ours;
    __sanitizer_start_switch_fiber(&ours.fake_stack, notes->bottom, notes->size);
    __sanitizer_finish_switch_fiber(notes->fake_stack, &ours.bottom, &ours.size);
    __sanitizer_start_switch_fiber(NULL, ours.bottom, ours.size);
    __sanitizer_finish_switch_fiber(ours.fake_stack, NULL, NULL);
}

void fiber_notes_close(struct fiber_notes *notes)
{
    if (notes->fake_stack)
        free_fake_stack(notes);
    if (notes->tsan_fiber)
        __tsan_destroy_fiber(notes->tsan_fiber);
}

UNSANITIZED void fiber_notes_depart(struct fiber_notes *from, struct fiber_notes *to)
{
    if (from->by_embedder || to->by_embedder)
        return;
    if (__sanitizer_start_switch_fiber) {
        to->arriving = true;
        __sanitizer_start_switch_fiber(&from->fake_stack, to->bottom, to->size);
    }
    if (__tsan_switch_to_fiber) {
        if (!from->tsan_fiber)
            from->tsan_fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->tsan_fiber, 0);
    }
}

UNSANITIZED void fiber_notes_arrive(struct fiber_notes *notes, struct fiber_notes *home)
{
    if (!notes->arriving)
        return;
    bool first = !home->size;
    __sanitizer_finish_switch_fiber(notes->fake_stack, first ? &home->bottom : NULL,
                                    first ? &home->size : NULL);
    notes->fake_stack = NULL;
    notes->arriving = false;
}
