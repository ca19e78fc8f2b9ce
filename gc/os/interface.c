#include "gc/os/interface.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_say(struct error_text error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (error.text && error.size)
        vsnprintf(error.text, error.size, format, arguments);
    va_end(arguments);
    return false;
}

bool read_sized_struct(void *ours, size_t our_size, const void *theirs)
{
    size_t their_size = theirs ? *(const size_t *)theirs : 0;
    if (their_size <= sizeof(size_t) || their_size > 4 * KIB)
        return false;
    memset(ours, 0, our_size);
    memcpy(ours, theirs, min_size(our_size, their_size));
    for (size_t at = our_size; at < their_size; at++)
        if (((const char *)theirs)[at])
            return false;
    return true;
}
