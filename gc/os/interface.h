/* What calls across the public interface have in common. */
#ifndef RAMPGC_GC_OS_INTERFACE_H
#define RAMPGC_GC_OS_INTERFACE_H

#include "gc/include/basics.h"

struct error_text {
    char *text;
    size_t size;
};

/* Writes the message, if there is anywhere to write it. Always returns false. */
__attribute__((format(printf, 2, 3))) bool error_say(struct error_text error, const char *format,
                                                     ...);

/* Copies a struct that begins with its size. Fields that the caller's is too old to have are zero.
 * Fails if it is newer and sets a field that we don't know. */
bool read_sized_struct(void *ours, size_t our_size, const void *theirs);

#endif
