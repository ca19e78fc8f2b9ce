/* Running a line of the shell, with files in memory for what it writes. */
#ifndef RAMPGC_TOOLS_BENCH_SHELL_H
#define RAMPGC_TOOLS_BENCH_SHELL_H

#include "tools/rampgc/common/text.h"
#include "tools/rampgc/experiment/child.h"

/* Commands can open it by the path in the environment's `variable`. */
FILE *scratch_open(const char *variable);

/* `line` may begin with variables. Returns how it failed, or "". The caller closes `child->out`. */
struct figure shell_run(struct child *child, const char *line, int timeout_seconds);

#endif
