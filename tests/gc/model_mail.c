/* A letter is a new list, which one thread stores into a shared array and any other copies into
 * another. Nothing orders the two, so the second may not read it; but its barrier has to. */
#include "tests/gc/model.h"

enum {
    LETTER_LENGTH = 3,
    SLOTS = MAILBOXES + KEPT_LETTERS
};

static struct ramp_handle *pin;
static uintptr_t *slots;

void mail_open(struct ramp_mutator *mutator)
{
    pin = ramp_pin(mutator, ramp_alloc_sized(mutator, array_layout, SLOTS * sizeof *slots));
    slots = ramp_handle_get(mutator, pin);
}

void mail_post(struct ramp_mutator *mutator, size_t box)
{
    model_store(mutator, &slots[box], (uintptr_t)new_list(mutator, LETTER_LENGTH));
}

void mail_forward(struct ramp_mutator *mutator, size_t box, size_t place)
{
    model_store(mutator, &slots[MAILBOXES + place], __atomic_load_n(&slots[box], __ATOMIC_RELAXED));
}

void mail_close(struct ramp_mutator *mutator)
{
    size_t letters = 0;
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (slots[slot] && ++letters)
            check_list((struct node *)slots[slot], LETTER_LENGTH);
    ck_assert_uint_gt(letters, KEPT_LETTERS / 2);
    ramp_handle_free(mutator, pin);
}
