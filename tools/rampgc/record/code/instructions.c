#include "tools/rampgc/record/code/instructions.h"

#include <string.h>

#include <capstone/capstone.h>

enum {
    PROLOGUE_LENGTH = 6, /* in instructions */
    STEPS_TO_OPEN = 4096,
    STEPS_PER_DECODED_BYTE = 16,
    ARM64_WIDTH = 4,
    ARM64_PAGE_MASK = 0xfff,
};

struct decoder {
    csh capstone;
    cs_insn *decoded;
    bool is_in_epilogue;              /* the frame has been popped since the last jump or call */
    uint64_t pages[ARM64_REG_ENDING]; /* what ADRP last put in each register */
};

/* Each returns whether the instruction is of a kind that is listed. */

static bool classify_x86(const struct decoder *decoder, struct instruction *instruction)
{
    const cs_insn *decoded = decoder->decoded;
    const cs_x86 *detail = &decoded->detail->x86;
    if (decoded->id == X86_INS_RET) {
        instruction->kind = INSTRUCTION_RETURN;
        return true;
    }
    if (detail->op_count == 0)
        return false;
    const cs_x86_op *last = &detail->operands[detail->op_count - 1];
    if (decoded->id == X86_INS_LEA && last->mem.base == X86_REG_RIP) {
        instruction->kind = INSTRUCTION_ADDRESS;
        instruction->target = decoded->address + decoded->size + (uint64_t)last->mem.disp;
        return true;
    }
    instruction->target = (uint64_t)last->imm;
    instruction->kind = decoded->id == X86_INS_CALL  ? INSTRUCTION_CALL
                        : decoded->id == X86_INS_JMP ? INSTRUCTION_JUMP
                        : decoded->id == X86_INS_MOV ? INSTRUCTION_ADDRESS
                                                     : INSTRUCTION_BRANCH;
    return last->type == X86_OP_IMM && (instruction->kind != INSTRUCTION_BRANCH ||
                                        cs_insn_group(decoder->capstone, decoded, CS_GRP_JUMP));
}

static bool classify_arm64(struct decoder *decoder, struct instruction *instruction)
{
    const cs_arm64 *detail = &decoder->decoded->detail->arm64;
    unsigned id = decoder->decoded->id;
    if (id == ARM64_INS_RET) {
        instruction->kind = INSTRUCTION_RETURN;
        return true;
    }
    if (detail->op_count == 0 || detail->operands[detail->op_count - 1].type != ARM64_OP_IMM)
        return false;
    instruction->target = (uint64_t)detail->operands[detail->op_count - 1].imm;
    switch (id) {
    case ARM64_INS_ADRP:
        decoder->pages[detail->operands[0].reg] = instruction->target;
        return false;
    case ARM64_INS_ADD:
        instruction->kind = INSTRUCTION_ADDRESS;
        instruction->target += decoder->pages[detail->operands[1].reg];
        return decoder->pages[detail->operands[1].reg] != 0;
    case ARM64_INS_BL:
        instruction->kind = INSTRUCTION_CALL;
        return true;
    default:
        instruction->kind = id == ARM64_INS_B && detail->cc == ARM64_CC_INVALID
                                ? INSTRUCTION_JUMP
                                : INSTRUCTION_BRANCH;
        return cs_insn_group(decoder->capstone, decoder->decoded, CS_GRP_JUMP);
    }
}

/* Any other jump through a pointer is a switch's. */
static bool is_indirect_tail_call(struct decoder *decoder, bool is_arm64)
{
    const cs_insn *decoded = decoder->decoded;
    const cs_x86_op *operand = &decoded->detail->x86.operands[0];
    bool pops, jumps, is_through_got = false;
    if (is_arm64) {
        pops =
            decoded->id == ARM64_INS_LDP && decoded->detail->arm64.operands[1].reg == ARM64_REG_X30;
        jumps = decoded->id == ARM64_INS_BR;
    } else {
        pops = decoded->id == X86_INS_POP || decoded->id == X86_INS_LEAVE;
        jumps = decoded->id == X86_INS_JMP && operand->type != X86_OP_IMM;
        is_through_got = jumps && operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP;
    }
    bool is_tail_call = jumps && (decoder->is_in_epilogue || is_through_got);
    decoder->is_in_epilogue = pops || (decoder->is_in_epilogue && !jumps);
    return is_tail_call;
}

static bool decode(struct decoder *decoder, const struct binary *binary, struct extent function,
                   instruction_list *found)
{
    const uint8_t *bytes = binary_code(binary, function);
    if (!bytes || !binary_spend(binary, function.size * STEPS_PER_DECODED_BYTE))
        return false;
    size_t left = function.size;
    uint64_t address = function.start;
    while (left > 0) {
        struct instruction instruction = {.address = address};
        if (cs_disasm_iter(decoder->capstone, &bytes, &left, &address, decoder->decoded)) {
            bool is_listed = binary->is_arm64 ? classify_arm64(decoder, &instruction)
                                              : classify_x86(decoder, &instruction);
            if (is_indirect_tail_call(decoder, binary->is_arm64)) {
                instruction = (struct instruction){INSTRUCTION_JUMP, instruction.address, 0};
                is_listed = true;
            }
            if (is_listed && instruction.kind != INSTRUCTION_ADDRESS)
                decoder->is_in_epilogue = false;
            if (is_listed && !ARRAY_PUSH(*found, instruction))
                return false;
        } else if (binary->is_arm64 && left >= ARM64_WIDTH) {
            /* Padding, a constant, or an instruction newer than Capstone. */
            bytes += ARM64_WIDTH;
            address += ARM64_WIDTH;
            left -= ARM64_WIDTH;
        } else {
            return false;
        }
    }
    return true;
}

static bool open_decoder(struct decoder *decoder, const struct binary *binary)
{
    *decoder = (struct decoder){0};
    if (!binary_spend(binary, STEPS_TO_OPEN) ||
        cs_open(binary->is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86,
                binary->is_arm64 ? CS_MODE_ARM : CS_MODE_64, &decoder->capstone) != CS_ERR_OK)
        return false;
    cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->decoded = cs_malloc(decoder->capstone);
    if (!decoder->decoded)
        cs_close(&decoder->capstone);
    return decoder->decoded != NULL;
}

static void close_decoder(struct decoder *decoder)
{
    cs_free(decoder->decoded, 1);
    cs_close(&decoder->capstone);
}

bool instructions_of(const struct binary *binary, struct extent function, instruction_list *found)
{
    struct decoder decoder;
    if (!open_decoder(&decoder, binary))
        return false;
    size_t count_before = found->count;
    bool is_whole = decode(&decoder, binary, function, found);
    if (!is_whole)
        found->count = count_before;
    close_decoder(&decoder);
    return is_whole;
}

/* Entries */

static bool leaves_stack_and_goes_on(const cs_insn *decoded)
{
    const cs_x86_op *first = &decoded->detail->x86.operands[0];
    if (decoded->id == X86_INS_MOV || decoded->id == X86_INS_LEA)
        return first->type != X86_OP_REG || first->reg != X86_REG_RSP;
    return decoded->id == X86_INS_ENDBR64 || decoded->id == X86_INS_CMP ||
           decoded->id == X86_INS_TEST;
}

/* The kernel emulates a push or a branch. Any other it steps over, with a second trap. */
static uint64_t first_emulated(struct decoder *decoder, const uint8_t *bytes,
                               struct extent function)
{
    size_t left = function.size;
    uint64_t next = function.start;
    for (int i = 0; i < PROLOGUE_LENGTH &&
                    cs_disasm_iter(decoder->capstone, &bytes, &left, &next, decoder->decoded);
         i++) {
        struct instruction instruction;
        if (decoder->decoded->id == X86_INS_PUSH ||
            (classify_x86(decoder, &instruction) && instruction.kind == INSTRUCTION_BRANCH))
            return decoder->decoded->address;
        if (!leaves_stack_and_goes_on(decoder->decoded))
            break;
    }
    return function.start;
}

uint64_t instructions_cheapest_entry(const struct binary *binary, struct extent function)
{
    const uint8_t *bytes = binary_code(binary, function);
    struct decoder decoder;
    if (binary->is_arm64 || !bytes || !open_decoder(&decoder, binary))
        return function.start;
    uint64_t entry = first_emulated(&decoder, bytes, function);
    instruction_list all = {0};
    if (entry != function.start && !decode(&decoder, binary, function, &all))
        entry = function.start;
    /* A loop must not pass it. */
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].target > function.start && all.items[i].target <= entry)
            entry = function.start;
    free(all.items);
    close_decoder(&decoder);
    return entry;
}

/* Decoding a whole file would take seconds. These say whether four bytes could be the operand that
 * is looked for, and only the functions around such bytes are decoded. */

static bool may_refer_on_x86(uint64_t address, uint32_t bits, struct extent target)
{
    return extent_has(target, address + sizeof bits + (uint64_t)(int64_t)(int32_t)bits) ||
           extent_has(target, bits);
}

static bool may_refer_on_arm64(uint64_t address, uint32_t bits, struct extent target)
{
    bool could_add = bits >> 22 == 0x244;
    if (could_add)
        return (((bits >> 10) - target.start) & ARM64_PAGE_MASK) < target.size;
    int64_t distance = (int32_t)(bits << 6) >> 4;
    return extent_has(target, address + (uint64_t)distance);
}

static void add_references(const struct binary *binary, struct extent function,
                           struct extent target, instruction_list *found)
{
    instruction_list all = {0};
    instructions_of(binary, function, &all);
    for (size_t i = 0; i < all.count; i++)
        if (extent_has(target, all.items[i].target))
            ARRAY_PUSH(*found, all.items[i]);
    free(all.items);
}

void instructions_referring_to(const struct binary *binary, struct extent target,
                               instruction_list *found)
{
    const struct section *code = binary_section(binary, ".text");
    if (!code || !target.size || !binary_spend(binary, code->extent.size))
        return;
    struct extent function = {0};
    uint32_t bits;
    for (uint64_t at = 0; at + sizeof bits <= code->extent.size;
         at += binary->is_arm64 ? ARM64_WIDTH : 1) {
        uint64_t address = code->extent.start + at;
        memcpy(&bits, code->bytes + at, sizeof bits);
        bool may_refer = binary->is_arm64 ? may_refer_on_arm64(address, bits, target)
                                          : may_refer_on_x86(address, bits, target);
        if (may_refer && !extent_has(function, address)) {
            function = binary_function_at(binary, address);
            if (function.size)
                add_references(binary, function, target, found);
        }
    }
}
