#include "gc/trace/scan.h"

#include "gc/os/stack.h"

const struct shape conservative_shape = {.kind = CELL_CONSERVATIVE, .tail = NO_TAIL};

void scan_piece_slowly(struct ramp_visitor *visitor, const struct piece *piece)
{
    scan_piece(visitor, visitor->edge, visitor->ambiguous, piece);
}

void scan_object_slowly(struct ramp_visitor *visitor, size_t object)
{
    struct piece piece = whole_object(visitor->space, object);
    scan_piece_slowly(visitor, &piece);
}

void ramp_visit(struct ramp_visitor *visitor, void *slot)
{
    visitor_count_slot(visitor);
    if (scan_reference(visitor, visitor->edge, slot))
        visitor->found++;
}

void ramp_visit_value(struct ramp_visitor *visitor, uintptr_t *slot)
{
    visitor_count_slot(visitor);
    if (scan_value(visitor, visitor->edge, slot))
        visitor->found++;
}

/* With detect_stack_use_after_return, AddressSanitizer moves locals into frames of its own. */
__attribute__((weak, visibility("default"))) void *
__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **begin, void **end);

/* A stack has red zones, and a blocked thread may be filling a buffer on it. Neither holds a root.
 */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t peek(uintptr_t address)
{
    return *(volatile ramp_word *)address;
}

static inline void visit_word(struct ramp_visitor *visitor, uintptr_t word, bool is_declared)
{
    size_t offset = ambiguous_offset(visitor, word);
    if (LIKELY(offset - 1 >= visitor->map.size))
        return;
    visitor->found++;
    /* It may as well point just past the end of the object before. */
    if (!is_declared)
        visitor->ambiguous(visitor, offset - 1);
    if (offset < visitor->map.size)
        visitor->ambiguous(visitor, offset);
}

/* Whether the word at `address` is a frame's slot, for rising addresses. Frames mostly lie in that
 * order too, and missing one costs only its objects' neighbours. */
static inline bool is_in_frame(const struct ramp_frame **frame, const struct stack *stack,
                               uintptr_t address)
{
    for (; *frame; *frame = (*frame)->parent) {
        uintptr_t slots = (uintptr_t)(*frame)->slots;
        if (slots < stack->high &&
            address < slots + ((*frame)->count & ~RAMP_FRAME_OF_VALUES) * WORD_SIZE)
            return address >= slots;
    }
    return false;
}

static void scan_fake_frames(struct ramp_visitor *visitor, const struct stack *stack)
{
    for (uintptr_t address = stack->low; address < stack->high; address += WORD_SIZE) {
        void *begin;
        void *end;
        if (__asan_addr_is_in_fake_stack(stack->asan_fake_stack, (void *)peek(address), &begin,
                                         &end))
            for (uintptr_t local = (uintptr_t)begin; local < (uintptr_t)end; local += WORD_SIZE)
                visit_word(visitor, peek(local), false);
    }
}

size_t scan_stack(struct ramp_visitor *visitor, const struct stack *stack,
                  const struct ramp_frame *frames)
{
    const uintptr_t mask = visitor->values.address_mask;
    const uintptr_t first = visitor->map.start + 1;
    const size_t size = visitor->map.size;
    const uintptr_t high = stack->high;
    for (uintptr_t address = stack->low; address < high; address += WORD_SIZE) {
        uintptr_t word = peek(address);
        if (UNLIKELY((word & mask) - first < size))
            visit_word(visitor, word, is_in_frame(&frames, stack, address));
    }
    if (stack->asan_fake_stack)
        scan_fake_frames(visitor, stack);
    boost_scope_poll();
    return stack->high - stack->low;
}
