/* Takes the place of ../trace_dat.c in static builds: Debian has libtracecmd only as a shared
 * library. */
#include "tools/rampgc/trace/trace_dat.h"

enum trace_dat_status trace_dat_print(int descriptor, FILE *out)
{
    (void)descriptor;
    (void)out;
    return TRACE_DAT_NO_LIBRARY;
}
