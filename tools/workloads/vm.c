#include "tools/workloads/vm.h"

#include "tools/workloads/random.h"

#include <stdio.h>
#include <string.h>

enum {
    FEWEST_FIELDS = 2,
    MOST_FIELDS = 8,
    TYPES_PER_TRACED = 3,
    TYPES_PER_OUTSIDE = 12 * TYPES_PER_TRACED,
    OBJECTS_PER_FINALIZER = 50,
    FIRST_GLOBALS = 64,
};

struct type vm_types[VM_TYPES];
static ramp_sized_layout symbol_layout, globals_layout;

static void visit_values(struct ramp_visitor *visitor, uintptr_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ramp_visit_value(visitor, &values[i]);
}

static void trace_stack(struct ramp_visitor *visitor, void *data)
{
    struct vm *vm = data;
    visit_values(visitor, vm->stack, vm->depth);
}

static void trace_instance(void *object, size_t size, struct ramp_visitor *visitor, void *type)
{
    (void)size;
    visit_values(visitor, ((struct instance *)object)->fields, ((struct type *)type)->fields);
}

static void trace_outside(void *object, size_t size, struct ramp_visitor *visitor, void *type)
{
    (void)size;
    uintptr_t *fields = ((struct outside_instance *)object)->fields;
    if (fields)
        visit_values(visitor, fields, ((struct type *)type)->fields);
}

static void register_type(struct ramp_heap *heap, struct type *type, uint32_t rank)
{
    char name[32];
    snprintf(name, sizeof name, "type %u", rank);
    type->fields = FEWEST_FIELDS + scramble(rank) % (MOST_FIELDS - FEWEST_FIELDS + 1);
    type->fields_outside = rank % TYPES_PER_OUTSIDE == 0;
    struct ramp_layout_spec spec = {.name = name, .kind = RAMP_TRACED, .data = type};
    size_t size = sizeof(struct instance) + type->fields * sizeof(uintptr_t);
    if (type->fields_outside) {
        spec.flags = RAMP_OUTSIDE_SLOTS;
        spec.trace = trace_outside;
        size = sizeof(struct outside_instance);
    } else if (rank % TYPES_PER_TRACED == 0) {
        spec.trace = trace_instance;
    } else {
        spec.kind = RAMP_BITMAP;
        spec.values = (((uint64_t)1 << type->fields) - 1) * RAMP_WORD(struct instance, fields);
    }
    type->layout = runtime_layout_from(heap, spec, size);
}

void vm_open(struct vm *vm, struct run *run)
{
    for (uint32_t i = 0; i < VM_TYPES; i++)
        register_type(run->heap, &vm_types[i], i + 1);
    symbol_layout = runtime_sized_layout(run->heap, "symbol", RAMP_LEAF);
    globals_layout = runtime_sized_layout(run->heap, "globals", RAMP_VALUE_ARRAY);
    *vm = (struct vm){
        .mutator = run->mutator,
        .globals = new_slots(run->mutator, globals_layout, FIRST_GLOBALS),
        .global_capacity = FIRST_GLOBALS,
    };
    PUSH_ROOTS(vm->mutator, &vm->frame, &vm->globals);
    if (ramp_roots_add(vm->mutator, trace_stack, vm) < 0)
        out_of_memory();
}

void vm_close(struct vm *vm)
{
    ramp_roots_remove(vm->mutator, trace_stack, vm);
    ramp_frame_pop(vm->mutator, &vm->frame);
}

static void finalize(struct ramp_mutator *mutator, void *object, void *data)
{
    (void)mutator, (void)data;
    struct header *header = object;
    expect_stored("a finalized object's flag", header->has_finalizer, true);
    header->has_finalizer = false;
    if (vm_types[header->type_or_length].fields_outside) {
        struct outside_instance *instance = object;
        uintptr_t *fields = instance->fields;
        instance->fields = NULL;
        outside_slots_free(fields);
    }
}

void value_free(uintptr_t value)
{
    if (is_instance(value)) {
        const uintptr_t *fields = fields_of(value);
        for (uint32_t i = 0, count = type_of(value)->fields; i < count; i++)
            value_release(fields[i]);
        if (header_of(value)->has_finalizer)
            finalize(NULL, header_of(value), NULL);
    }
    free(header_of(value));
}

void vm_push_symbol(struct vm *vm, const char *text, const char *end)
{
    size_t length = (size_t)(end - text);
    struct symbol *symbol = new_sized(vm->mutator, symbol_layout, sizeof *symbol + length);
    symbol->header = (struct header){.type_or_length = (uint16_t)length};
    memcpy(symbol->bytes, text, length);
    vm->objects++;
    vm->allocated_bytes += sizeof *symbol + length;
    vm_push(vm, (uintptr_t)symbol + TAG_SYMBOL);
}

void vm_construct(struct vm *vm, uint16_t type_index, uint8_t level)
{
    const struct type *type = &vm_types[type_index];
    size_t field_bytes = type->fields * sizeof(uintptr_t);
    void *object = new_object(vm->mutator, type->layout);
    /* Outside fields need a finalizer. Other instances make up the rest of the share. */
    bool has_finalizer =
        type->fields_outside || vm->finalizers * OBJECTS_PER_FINALIZER < vm->objects;
    *(struct header *)object = (struct header){0, type_index, level, has_finalizer};
    if (type->fields_outside) {
        ((struct outside_instance *)object)->fields = allocated(outside_slots_alloc(field_bytes));
        ramp_dirty(vm->mutator, object);
    }
    uintptr_t instance = (uintptr_t)object + TAG_INSTANCE;
    uintptr_t *fields = fields_of(instance);
    for (uint32_t i = type->fields; i-- > 0;)
        fields[i] = vm->stack[--vm->depth];
    vm_push(vm, instance);

    if (has_finalizer) {
        allocated(ramp_finalizer_add(vm->mutator, object, finalize, NULL));
        vm->finalizers++;
    }
    vm->objects++;
    vm->allocated_bytes += sizeof(struct header) + field_bytes;
}

static void pop_into(struct vm *vm, uintptr_t *slot)
{
    uintptr_t old = *slot;
    ramp_store_value(vm->mutator, slot, vm->stack[--vm->depth]);
    value_release(old);
}

void vm_define_global(struct vm *vm)
{
    if (vm->global_count == vm->global_capacity) {
        vm->global_capacity *= 2;
        uintptr_t *doubled = new_slots(vm->mutator, globals_layout, vm->global_capacity);
        memcpy(doubled, vm->globals, vm->global_count * sizeof *doubled);
        object_drop(vm->globals);
        vm->globals = doubled;
    }
    vm_set_global(vm, vm->global_count++);
    vm->allocated_bytes += sizeof *vm->globals;
}

void vm_set_global(struct vm *vm, size_t index)
{
    pop_into(vm, &vm->globals[index]);
}

void vm_set_field(struct vm *vm, uintptr_t instance, uint32_t field)
{
    pop_into(vm, &fields_of(instance)[field]);
    if (type_of(instance)->fields_outside)
        ramp_dirty(vm->mutator, header_of(instance));
}
