#include "gc/os/fault.h"

#include "gc/os/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

char ramp_fault_message[FAULT_MESSAGE_SIZE];

void fault_raise(const struct fault_sink *sink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ramp_fault_message, FAULT_MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    if (sink->on_fault)
        sink->on_fault(ramp_fault_message, sink->data);
    abort();
}

void check_fail(const char *place, int line, const char *broken)
{
    fault_raise(&(struct fault_sink){0}, "broken invariant: %s:%d: %s", place, line, broken);
}
