/* Appends to the census file, through io_uring where the kernel allows it. */
#ifndef RAMPGC_GC_OS_CENSUS_FILE_H
#define RAMPGC_GC_OS_CENSUS_FILE_H

#include "gc/os/interface.h"

#include <limits.h>

struct census_file;

/* `pattern` may hold %p and %%. */
struct census_file *census_file_open(const char *pattern, struct error_text error);
void census_file_close(struct census_file *file);

/* Returns how much was written before an error, or before the file took nothing for a second. */
size_t census_file_append(struct census_file *file, const char *bytes, size_t size);

#endif
