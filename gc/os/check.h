/*
 * Assertions, in three tiers:
 *
 *   ASSERT         once for a block or a cycle, and always on
 *   ASSERT_EACH    once for an object or a reference, with RAMP_CHECKS=1, as in the tests
 *   NAME_check()   a whole structure, in each pause that collects, with verify=1
 */
#ifndef RAMPGC_GC_OS_CHECK_H
#define RAMPGC_GC_OS_CHECK_H

#include "gc/include/basics.h"
#include "gc/include/invariants.h"

#ifndef RAMP_CHECKS
#define RAMP_CHECKS 0
#endif

/* Puts the line in ramp_fault_message, and aborts. */
__attribute__((noreturn, cold)) void check_fail(const char *place, int line, const char *broken);

#define ASSERT(invariant, condition)                 \
    (LIKELY(condition) ? (void)INVARIANT_##invariant \
                       : check_fail(__FILE__, __LINE__, #invariant ": " #condition))

#define ASSERT_EACH(invariant, condition) (RAMP_CHECKS ? ASSERT(invariant, condition) : (void)0)

#endif
