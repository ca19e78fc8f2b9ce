#include "tools/rampgc/common/output.h"

#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/text.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns 0 or an errno. */
static int fill(FILE *out, void (*write)(FILE *, const void *), const void *context)
{
    if (!out)
        return errno;
    write(out, context);
    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? (errno ? errno : EIO) : 0;
}

static int replace(const char *path, const struct stat *old, void (*write)(FILE *, const void *),
                   const void *context)
{
    if (old && access(path, W_OK) != 0)
        return errno;
    char *temporary = text_format("%s.%d.tmp", path, getpid());
    FILE *out = fopen(temporary, "wxe");
    if (out && old)
        fchmod(fileno(out), old->st_mode & ACCESSPERMS);
    bool created = out;
    int error = fill(out, write, context);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error && created)
        unlink(temporary);
    free(temporary);
    return error;
}

int output_write(const char *path, void (*write)(FILE *out, const void *context),
                 const void *context)
{
    if (strcmp(path, "-") == 0) {
        write(stdout, context);
        return CLI_DONE;
    }
    struct stat old;
    bool exists = lstat(path, &old) == 0;
    /* A link, a device or a pipe must stay what it is. */
    int error = exists && !S_ISREG(old.st_mode)
                    ? fill(fopen(path, "we"), write, context)
                    : replace(path, exists ? &old : NULL, write, context);
    if (!error)
        return CLI_DONE;
    bool bad_path = error == ENOENT || error == ENOTDIR || error == EISDIR || error == ENAMETOOLONG;
    char *name = text_visible(path);
    int status = cli_fail(bad_path ? CLI_BAD_INPUT : CLI_REFUSED,
                          "cannot write %s: %s; choose another place", name, strerror(error));
    free(name);
    return status;
}
