#ifndef RAMPGC_TOOLS_COMMON_PATHS_H
#define RAMPGC_TOOLS_COMMON_PATHS_H

#include "tools/rampgc/common/text.h"

#include <glob.h>
#include <stdlib.h>

/* The paths below `folder` that match `pattern`, for globfree(). The folder is taken as it is. */
static inline glob_t find_paths(const char *folder, const char *pattern)
{
    struct text_stream stream;
    FILE *out = text_start(&stream);
    for (; *folder; folder++)
        fprintf(out, *folder == '/' ? "%c" : "\\%c", *folder);
    fprintf(out, "/%s", pattern);
    char *whole = text_finish(&stream);
    glob_t found = {0};
    glob(whole, 0, NULL, &found);
    free(whole);
    return found;
}

#endif
