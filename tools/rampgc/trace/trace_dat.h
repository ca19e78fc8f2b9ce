/* The part of the trace.dat reader that uses libtracecmd. */
#ifndef RAMPGC_TOOLS_TRACE_TRACE_DAT_H
#define RAMPGC_TOOLS_TRACE_TRACE_DAT_H

#include <stdio.h>

enum trace_dat_status {
    TRACE_DAT_READ,
    TRACE_DAT_UNREADABLE = 10,
    TRACE_DAT_TICKS,       /* its clock doesn't count time */
    TRACE_DAT_SMALL_PAGES, /* which the library would misread here */
    TRACE_DAT_NO_LIBRARY,  /* in this build */
};

/* Writes the file's events as ftrace text. It is for a process of its own, which it leaves unable
 * to map files, and in which a damaged file may do anything. */
enum trace_dat_status trace_dat_print(int descriptor, FILE *out);

#endif
