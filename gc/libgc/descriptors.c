#include "gc/libgc/descriptors.h"

#include "gc/libgc/allocation.h"
#include "gc/libgc/kinds.h"
#include "gc/libgc/pushed.h"
#include "gc/libgc/ranges.h"

#include <string.h>

#define TAG_MASK (((GC_word)1 << DESCRIPTOR_TAG_BITS) - 1)
#define WORD_BITS (8 * WORD_SIZE)
#define FIRST_BITMAP_BIT (~(~(GC_word)0 >> 1))
#define MOST_PROCEDURES (1U << PROCEDURE_INDEX_BITS)
#define ARGUMENT_SHIFT (DESCRIPTOR_TAG_BITS + PROCEDURE_INDEX_BITS)
/* The indexes below this one are set aside for compilers. Its argument is a struct long_bitmap. */
#define LONG_BITMAP_PROCEDURE 8

struct long_bitmap {
    size_t bits;
    GC_word words[];
};

struct array_trailer {
    size_t count;
    size_t element_size;
    GC_word descriptor;
};

size_t descriptors_outside_reads;

static mark_procedure *procedures[MOST_PROCEDURES];
static unsigned procedure_count = LONG_BITMAP_PROCEDURE + 1;

static unsigned procedure_index(GC_word descriptor)
{
    return (descriptor >> DESCRIPTOR_TAG_BITS) % MOST_PROCEDURES;
}

static bool bit_is_set(const GC_word *bitmap, size_t bit)
{
    return bitmap[bit / WORD_BITS] >> bit % WORD_BITS & 1;
}

bool descriptors_may_call_program(GC_word descriptor)
{
    return (descriptor & TAG_MASK) == DESCRIPTOR_PER_OBJECT ||
           ((descriptor & TAG_MASK) == DESCRIPTOR_PROCEDURE &&
            procedure_index(descriptor) != LONG_BITMAP_PROCEDURE);
}

bool descriptors_has_procedures(void)
{
    return procedure_count > LONG_BITMAP_PROCEDURE + 1;
}

/* The visitor travels as the procedure's mark stack, which is never full. */
static void call_program(ramp_word *object, struct ramp_visitor *visitor, GC_word descriptor)
{
    mark_procedure *procedure = procedures[procedure_index(descriptor)];
    if (!procedure)
        layer_fail("a descriptor names mark procedure %u, which GC_new_proc did not return",
                   procedure_index(descriptor));
    descriptors_outside_reads++;
    pushed_to = visitor;
    procedure((GC_word *)object, (struct GC_ms_entry *)visitor,
              (struct GC_ms_entry *)((uintptr_t)visitor + MIB), descriptor >> ARGUMENT_SHIFT);
    pushed_to = NULL;
}

/* A negative offset goes through the first word, which is 0 until the program has set it. */
static GC_word descriptor_in(const ramp_word *object, GC_word descriptor)
{
    if ((intptr_t)descriptor >= 0)
        return object[descriptor / WORD_SIZE];
    descriptors_outside_reads++;
    uintptr_t type = object[0];
    return type ? *(ramp_word *)(type - (descriptor & ~TAG_MASK) - INDIRECT_DESCRIPTOR_BIAS) : 0;
}

static void trace(ramp_word *object, size_t size, struct ramp_visitor *visitor, GC_word descriptor)
{
    size_t words = size / WORD_SIZE;
    while ((descriptor & TAG_MASK) == DESCRIPTOR_PER_OBJECT)
        descriptor = descriptor_in(object, descriptor);
    if ((descriptor & TAG_MASK) == DESCRIPTOR_LENGTH) {
        for (size_t word = 0; word < min_size(words, descriptor / WORD_SIZE); word++)
            host_visit_slot(visitor, object + word);
    } else if ((descriptor & TAG_MASK) == DESCRIPTOR_BITMAP) {
        GC_word left = descriptor & ~TAG_MASK;
        for (size_t word = 0; left && word < words; word++, left <<= 1)
            if ((intptr_t)left < 0)
                host_visit_slot(visitor, object + word);
    } else if (procedure_index(descriptor) == LONG_BITMAP_PROCEDURE) {
        const struct long_bitmap *bitmap = (void *)(descriptor >> ARGUMENT_SHIFT);
        for (size_t word = 0; word < min_size(words, bitmap->bits); word++)
            if (bit_is_set(bitmap->words, word))
                host_visit_slot(visitor, object + word);
    } else {
        call_program(object, visitor, descriptor);
    }
}

void descriptors_trace_kind(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    const struct kind *kind = data;
    trace(object, size, visitor, kind->descriptor + (kind->add_size ? size : 0));
}

static ramp_word *last_word(void *object, size_t size)
{
    return (ramp_word *)((char *)object + size) - 1;
}

void descriptors_trace_typed(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)data;
    trace(object, size - WORD_SIZE, visitor, LOAD(*last_word(object, size)));
}

static struct array_trailer *trailer_of(void *object, size_t size)
{
    return (struct array_trailer *)((char *)object + size) - 1;
}

/* The count is written last, since a pause can make the array old before its trailer is whole.
 * The cell may be freed and used again meanwhile, so the fields need not belong together. */
void descriptors_trace_array(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)data;
    const struct array_trailer *trailer = trailer_of(object, size);
    size_t count = __atomic_load_n(&trailer->count, __ATOMIC_ACQUIRE);
    size_t step = LOAD(trailer->element_size);
    GC_word descriptor = LOAD(trailer->descriptor);
    for (size_t at = 0; count && step <= size - at; count--, at += step)
        trace((ramp_word *)((char *)object + at), step, visitor, descriptor);
}

struct GC_ms_entry *GC_mark_and_push(void *object, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit, void **source)
{
    (void)limit, (void)source;
    ranges_scanned_bytes += WORD_SIZE;
    host_visit_word((struct ramp_visitor *)top, (uintptr_t)object);
    return top;
}

unsigned GC_new_proc(mark_procedure *procedure)
{
    layer_lock();
    unsigned index = procedure_count++;
    if (index >= MOST_PROCEDURES)
        layer_fail("there can be at most %u mark procedures",
                   MOST_PROCEDURES - LONG_BITMAP_PROCEDURE - 1);
    procedures[index] = procedure;
    layer_unlock();
    return index;
}

unsigned GC_new_proc_inner(mark_procedure *procedure) SAME_AS(GC_new_proc);

/* With no memory for a long bitmap, every word counts. */
static GC_word make_long_descriptor(const GC_word *words, size_t bits)
{
    size_t size = round_up(bits, WORD_BITS) / 8;
    struct long_bitmap *bitmap = allocate_for_ever(sizeof *bitmap + size);
    if (!bitmap)
        return bits * WORD_SIZE;
    bitmap->bits = bits;
    memcpy(bitmap->words, words, size);
    return (uintptr_t)bitmap << ARGUMENT_SHIFT | LONG_BITMAP_PROCEDURE << DESCRIPTOR_TAG_BITS |
           DESCRIPTOR_PROCEDURE;
}

GC_word GC_make_descriptor(const GC_word *bitmap, size_t bits)
{
    while (bits && !bit_is_set(bitmap, bits - 1))
        bits--;
    size_t leading = 0;
    while (leading < bits && bit_is_set(bitmap, leading))
        leading++;
    if (leading == bits)
        return bits * WORD_SIZE;
    if (bits > WORD_BITS - DESCRIPTOR_TAG_BITS)
        return make_long_descriptor(bitmap, bits);
    GC_word descriptor = DESCRIPTOR_BITMAP;
    for (size_t bit = 0; bit < bits; bit++)
        descriptor |= bit_is_set(bitmap, bit) ? FIRST_BITMAP_BIT >> bit : 0;
    return descriptor;
}

/* The program's procedure for running out of memory may return an object of any kind. */
static size_t size_if_of_kind(const void *object, int kind)
{
    size_t size;
    return object_around(object).base && GC_get_kind_and_size(object, &size) == kind ? size : 0;
}

void *GC_malloc_explicitly_typed(size_t size, GC_word descriptor)
{
    int kind = descriptors_may_call_program(descriptor) ? KIND_TYPED_BY_PROCEDURE : KIND_TYPED;
    void *object = allocation_exact(saturated_sum(size, WORD_SIZE), kind);
    size_t whole = size_if_of_kind(object, kind);
    if (whole)
        STORE(*last_word(object, whole), descriptor);
    return object;
}

void *GC_malloc_explicitly_typed_ignore_off_page(size_t size, GC_word descriptor)
    SAME_AS(GC_malloc_explicitly_typed);

/* Elements that a descriptor can't be laid over are scanned conservatively, as libgc's contract
 * allows. */
void *GC_calloc_explicitly_typed(size_t count, size_t size, GC_word descriptor)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    if (!descriptor)
        return GC_malloc_explicitly_typed(bytes, descriptor);
    if (!bytes || size % WORD_SIZE || descriptors_may_call_program(descriptor))
        return GC_malloc(bytes);
    void *array =
        allocation_exact(saturated_sum(bytes, sizeof(struct array_trailer)), KIND_TYPED_ARRAY);
    size_t whole = size_if_of_kind(array, KIND_TYPED_ARRAY);
    if (whole) {
        struct array_trailer *trailer = trailer_of(array, whole);
        STORE(trailer->element_size, size);
        STORE(trailer->descriptor, descriptor);
        __atomic_store_n(&trailer->count, count, __ATOMIC_RELEASE);
    }
    return array;
}
