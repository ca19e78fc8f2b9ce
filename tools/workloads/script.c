/* What a script does to its interpreter's heap. Each statement builds a structure and reads it, and
 * some keep it in a global or assign to a field of an old one. A field is always replaced by a
 * value that is drawn as the first one was, so the live size holds steady. */
#include "tools/workloads/random.h"
#include "tools/workloads/text.h"
#include "tools/workloads/vm.h"

enum {
    STATEMENTS = 400000,
    STATEMENTS_PER_MIB = 4000, /* more, so that a large heap turns over too */
    STATEMENTS_PER_GLOBAL_STORE = 10,
    STATEMENTS_PER_FIELD_STORE = 4,
    STATEMENTS_PER_FINALIZER_POLL = 64,
    TOP_LEVEL = 3,
    /* The first globals, whose parts other structures share, as they would classes and constants.
     */
    POPULAR_GLOBALS = 256,
    /* Enough for the rarest type to have two. */
    ZIPF_TICKETS = 8192,
};

/* Of every 16 fields. The rest are integers, as are those that would lie below level 0. */
enum {
    FIELD_SHARES = 16,
    SYMBOL_SHARES = 3,
    CHILD_SHARES = 5,
    SHARED_SHARES = 1,
};

struct script {
    struct vm vm;
    uint32_t random;
    uint16_t type_of_ticket[ZIPF_TICKETS];
};

/* The type of rank r gets tickets in proportion to 1 / r. */
static void deal_tickets(struct script *script)
{
    const uint64_t unit = UINT32_MAX;
    uint64_t total = 0, dealt = 0;
    for (uint64_t rank = 1; rank <= VM_TYPES; rank++)
        total += unit / rank;
    size_t ticket = 0;
    for (uint64_t rank = 1; rank <= VM_TYPES; rank++) {
        dealt += unit / rank;
        while (ticket < dealt * ZIPF_TICKETS / total)
            script->type_of_ticket[ticket++] = (uint16_t)(rank - 1);
    }
}

static uint32_t random_field(struct script *script, uintptr_t instance)
{
    return random_below(&script->random, type_of(instance)->fields);
}

static void push_shared(struct script *script, uint8_t below_level)
{
    struct vm *vm = &script->vm;
    size_t choices = vm->global_count < POPULAR_GLOBALS ? vm->global_count : POPULAR_GLOBALS;
    uintptr_t value = vm->globals[random_below(&script->random, choices)];
    while (is_instance(value) && header_of(value)->level >= below_level)
        value = fields_of(value)[random_field(script, value)];
    vm_push(vm, value);
}

static void push_instance(struct script *script, uint8_t level);

/* A value for a field of an instance of that level. */
static void push_field(struct script *script, uint8_t level)
{
    uint32_t share = random_below(&script->random, FIELD_SHARES);
    uint32_t number = script->random % 100000;
    if (share < SYMBOL_SHARES) {
        char text[32];
        vm_push_symbol(&script->vm, text, put_number(stpcpy(text, "name_"), number));
    } else if (level > 0 && share < SYMBOL_SHARES + CHILD_SHARES) {
        push_instance(script, (uint8_t)(level - 1));
    } else if (level > 0 && share < SYMBOL_SHARES + CHILD_SHARES + SHARED_SHARES) {
        push_shared(script, level);
    } else {
        vm_push_integer(&script->vm, number);
    }
}

static void push_instance(struct script *script, uint8_t level)
{
    uint16_t type = script->type_of_ticket[random_below(&script->random, ZIPF_TICKETS)];
    for (uint32_t i = 0; i < vm_types[type].fields; i++)
        push_field(script, level);
    vm_construct(&script->vm, type, level);
}

static uint64_t value_checksum(uintptr_t value)
{
    if (!(value & TAG_POINTER_BIT))
        return value;
    const struct header *header = header_of(value);
    uint64_t checksum = header->type_or_length;
    if (!is_instance(value))
        return checksum + (uint64_t)((const struct symbol *)header)->bytes[checksum - 1];
    const uintptr_t *fields = fields_of(value);
    for (uint32_t i = 0, count = type_of(value)->fields; i < count; i++)
        checksum = checksum_add(checksum, value_checksum(fields[i]));
    return checksum;
}

/* As in `global.a.b = value`. Returns the checksum of the value that was there. */
static uint64_t assign_to_field(struct script *script)
{
    struct vm *vm = &script->vm;
    uintptr_t owner = vm->globals[random_below(&script->random, vm->global_count)];
    uint32_t field = random_field(script, owner);
    while (is_instance(fields_of(owner)[field]) && random_below(&script->random, 2)) {
        owner = fields_of(owner)[field];
        field = random_field(script, owner);
    }
    uint64_t checksum = value_checksum(fields_of(owner)[field]);
    vm_push(vm, owner);
    push_field(script, header_of(owner)->level);
    vm_set_field(vm, vm->stack[vm->depth - 2], field);
    vm_drop(vm);
    return checksum;
}

static uint64_t run_statement(struct script *script, int64_t statement)
{
    struct vm *vm = &script->vm;
    push_instance(script, TOP_LEVEL);
    uint64_t checksum = value_checksum(vm_top(vm));
    if (statement % STATEMENTS_PER_GLOBAL_STORE == 0)
        vm_set_global(vm, random_below(&script->random, vm->global_count));
    else
        vm_drop(vm);
    if (statement % STATEMENTS_PER_FIELD_STORE == 0)
        checksum += assign_to_field(script);
    if (statement % STATEMENTS_PER_FINALIZER_POLL == 0)
        ramp_finalizers_run(vm->mutator, SIZE_MAX);
    return checksum;
}

static int64_t run_script(struct run *run)
{
    struct script script = {0};
    struct vm *vm = &script.vm;
    deal_tickets(&script);
    vm_open(vm, run);
    do {
        size_t before = vm->allocated_bytes;
        push_instance(&script, TOP_LEVEL);
        vm_define_global(vm);
        meter_advance(&run->meter, vm->allocated_bytes - before);
    } while (vm->allocated_bytes < (size_t)run->n << 20);
    size_t bytes_per_global = vm->allocated_bytes / vm->global_count;

    uint64_t checksum = 0;
    int64_t statements = scaled_work(run, STATEMENTS + STATEMENTS_PER_MIB * run->n);
    for (int64_t i = 0; i < statements; i++) {
        checksum = checksum_add(checksum, run_statement(&script, i));
        meter_advance(&run->meter, bytes_per_global);
    }
    for (size_t i = 0; i < vm->global_count; i++) {
        checksum = checksum_add(checksum, value_checksum(vm->globals[i]));
        meter_advance(&run->meter, bytes_per_global);
    }
    vm_close(vm);
    return checksum_result(checksum);
}

WORKLOAD(script, .name = "script",
         .summary = "an interpreter's heap, with 500 types and finalizers", .n_is = "MiB live",
         .default_n = 4, .largest_n = 1 << 16, .settings = 1 << SETTING_WORK,
         .values = {TAG_POINTER_BIT, TAG_POINTER_BIT, TAG_BITS}, .run = run_script)
