/* Mistakes that the collector can't go on from. */
#ifndef RAMPGC_GC_OS_FAULT_H
#define RAMPGC_GC_OS_FAULT_H

#include <rampgc/gc.h>

#define FAULT_MESSAGE_SIZE 512

/* Who is told of one heap's. */
struct fault_sink {
    void (*on_fault)(const char *message, void *data);
    void *data;
};

/* Puts the line in ramp_fault_message, tells the sink, and aborts. */
__attribute__((noreturn, format(printf, 2, 3))) void fault_raise(const struct fault_sink *sink,
                                                                 const char *format, ...);

#endif
