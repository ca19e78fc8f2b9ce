/* The object model of an interpreter: tagged values, a stack of them, and instances of many types.
 * Where memory is freed by hand, the stack, the globals and the fields count their references. */
#ifndef RAMPGC_TOOLS_WORKLOADS_VM_H
#define RAMPGC_TOOLS_WORKLOADS_VM_H

#include "tools/workloads/workload.h"

/* A value is an integer shifted left by one, or an address plus one of these tags. Such an address
 * lies inside its object, which is all that a conservative collector asks. */
enum {
    TAG_POINTER_BIT = 1,
    TAG_INSTANCE = 1,
    TAG_SYMBOL = 3,
    TAG_BITS = 7,
};

enum {
    VM_TYPES = 500,
    VM_STACK_SLOTS = 64,
};

struct type {
    ramp_layout layout;
    uint32_t fields;
    bool fields_outside;
};

/* Every object begins with it. */
struct header {
    uint32_t references; /* only where memory is freed by hand */
    uint16_t type_or_length;
    uint8_t level; /* an instance refers only to instances of lower levels, so there is no cycle */
    bool has_finalizer;
};

struct symbol {
    struct header header;
    char bytes[];
};

struct instance {
    struct header header;
    uintptr_t fields[];
};

struct outside_instance {
    struct header header;
    uintptr_t *fields;
};

struct vm {
    struct ramp_mutator *mutator;
    uintptr_t *globals;
    size_t global_count;
    size_t global_capacity;
    uintptr_t stack[VM_STACK_SLOTS];
    size_t depth;
    size_t allocated_bytes;
    int64_t objects;
    int64_t finalizers;
    struct ramp_frame frame;
};

extern struct type vm_types[VM_TYPES];

/* `vm` lies on the C stack, where a conservative collector finds it. */
void vm_open(struct vm *vm, struct run *run);
void vm_close(struct vm *vm);

/* These three are safepoints. The second replaces the top values by an instance that has them as
 * its fields, and the third pops a value. */
void vm_push_symbol(struct vm *vm, const char *text, const char *end);
void vm_construct(struct vm *vm, uint16_t type, uint8_t level);
void vm_define_global(struct vm *vm);

/* Each pops the value to store. */
void vm_set_global(struct vm *vm, size_t index);
void vm_set_field(struct vm *vm, uintptr_t instance, uint32_t field);

void value_free(uintptr_t value);

static inline bool is_instance(uintptr_t value)
{
    return (value & TAG_BITS) == TAG_INSTANCE;
}

static inline struct header *header_of(uintptr_t value)
{
    return (struct header *)(value & ~(uintptr_t)TAG_BITS);
}

static inline const struct type *type_of(uintptr_t instance)
{
    return &vm_types[header_of(instance)->type_or_length];
}

static inline uintptr_t *fields_of(uintptr_t instance)
{
    void *object = header_of(instance);
    return type_of(instance)->fields_outside ? ((struct outside_instance *)object)->fields
                                             : ((struct instance *)object)->fields;
}

static inline void value_release(uintptr_t value)
{
    if (FREES_BY_HAND && value & TAG_POINTER_BIT && --header_of(value)->references == 0)
        value_free(value);
}

static inline void vm_push(struct vm *vm, uintptr_t value)
{
    if (FREES_BY_HAND && value & TAG_POINTER_BIT)
        header_of(value)->references++;
    vm->stack[vm->depth++] = value;
}

static inline void vm_push_integer(struct vm *vm, uint32_t integer)
{
    vm_push(vm, (uintptr_t)integer << 1);
}

static inline uintptr_t vm_top(const struct vm *vm)
{
    return vm->stack[vm->depth - 1];
}

static inline void vm_drop(struct vm *vm)
{
    value_release(vm->stack[--vm->depth]);
}

#endif
