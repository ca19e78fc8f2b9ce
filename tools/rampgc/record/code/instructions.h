/* What a function's instructions refer to. */
#ifndef RAMPGC_TOOLS_RECORD_CODE_INSTRUCTIONS_H
#define RAMPGC_TOOLS_RECORD_CODE_INSTRUCTIONS_H

#include "tools/rampgc/record/code/binary.h"

enum instruction_kind {
    INSTRUCTION_RETURN,
    INSTRUCTION_CALL,
    INSTRUCTION_JUMP,
    INSTRUCTION_BRANCH,  /* a jump with a condition */
    INSTRUCTION_ADDRESS, /* puts `target` in a register */
};

struct instruction {
    enum instruction_kind kind;
    uint64_t address;
    uint64_t target;
};

typedef ARRAY_OF(struct instruction) instruction_list;

/* Adds those of the kinds above, less those through a pointer; but a tail call through one is a
 * jump to address 0. Returns false, and adds
 * none, if the function can't all be decoded: a probe inside an instruction would corrupt it. */
bool instructions_of(const struct binary *binary, struct extent function, instruction_list *found);

/* An instruction that each call of the function passes once, at once and with the stack as it came,
 * and where a probe costs least. */
uint64_t instructions_cheapest_entry(const struct binary *binary, struct extent function);

/* Adds those that refer to `target`, from the whole file. */
void instructions_referring_to(const struct binary *binary, struct extent target,
                               instruction_list *found);

#endif
