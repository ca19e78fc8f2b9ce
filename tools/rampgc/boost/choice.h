/* The threads that --thread and --preset choose, for `rampgc boost` and `rampgc ab` alike. */
#ifndef RAMPGC_TOOLS_BOOST_CHOICE_H
#define RAMPGC_TOOLS_BOOST_CHOICE_H

#include "tools/rampgc/boost/preset.h"

#include <stdbool.h>
#include <stddef.h>

#define THREAD_NAME_BYTES 15
#define RANK_UNKNOWN (-1)

/* Zero chooses none. */
struct choice {
    const struct preset *preset;
    const char **globs;
    size_t glob_count;
};

/* Each keeps its text, and returns an exit status, having printed the cause of a failure. */
int choice_add_glob(struct choice *choice, const char *glob);
int choice_set_preset(struct choice *choice, const char *name);
void choice_free(struct choice *choice);

bool choice_is_made(const struct choice *choice);

/* `rank` counts the earlier threads of that name in the process, apart from its main thread. */
bool choice_has(const struct choice *choice, const char *name, int rank);
/* The same, less a preset's threads that only work beside the program. */
bool choice_times(const struct choice *choice, const char *name);

/* These return a string for free(). */

/* As options for a shell: --preset hotspot --thread 'gc *' */
char *choice_as_options(const struct choice *choice);
/* The `rampgc boost` line for a shell. `command` ends in NULL. */
char *choice_as_command(const struct choice *choice, int clamp, char *const *command);

#endif
