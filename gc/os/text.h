/* Appends to a fixed buffer, counting the length that the whole text needs, as snprintf does. */
#ifndef RAMPGC_GC_OS_TEXT_H
#define RAMPGC_GC_OS_TEXT_H

#include <stddef.h>

struct text {
    char *buffer;
    size_t size;
    size_t length;
};

__attribute__((format(printf, 2, 3))) void text_add(struct text *text, const char *format, ...);

#endif
