/* Keeps one copy of each name, as valid UTF-8. A zeroed table is empty. */
#ifndef RAMPGC_TOOLS_TRACE_NAMES_H
#define RAMPGC_TOOLS_TRACE_NAMES_H

#include "tools/rampgc/common/array.h"
#include "tools/rampgc/common/id_map.h"
#include "tools/rampgc/trace/text.h"

#define NAME_MAX_BYTES 4096

struct names {
    ARRAY_OF(char *) strings;
    struct id_map by_hash;
};

/* The name's index in `strings`, or TIMELINE_NONE without memory. A longer name is cut to
 * NAME_MAX_BYTES. NULs and bytes that are not UTF-8 become U+FFFD: the kernel cuts thread names
 * at 15 bytes, even inside a character. */
uint32_t names_intern(struct names *names, struct text name);

void names_free(struct names *names);

/* Whether `name` is exactly `kept`. */
static inline bool name_equals(const char *kept, struct text name)
{
    return strnlen(kept, name.length + 1) == name.length &&
           memcmp(kept, name.start, name.length) == 0;
}

#endif
