/* An output file that is replaced whole or not at all. */
#ifndef RAMPGC_TOOLS_COMMON_OUTPUT_H
#define RAMPGC_TOOLS_COMMON_OUTPUT_H

#include <stdio.h>

/* Has `write` fill the file at `path`; "-" is standard output. Returns an exit status, having
 * printed the cause of a failure. */
int output_write(const char *path, void (*write)(FILE *out, const void *context),
                 const void *context);

#endif
