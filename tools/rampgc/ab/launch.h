/* Runs a command without a trace, and lets a signal end an experiment in good order. */
#ifndef RAMPGC_TOOLS_AB_LAUNCH_H
#define RAMPGC_TOOLS_AB_LAUNCH_H

#include "tools/rampgc/record/record.h"

/* Between these two, SIGINT, SIGTERM and SIGHUP are only noted, and SIGQUIT counts as SIGTERM. */
void stop_signals_catch(void);
void stop_signals_release(void);
/* The one that came, or 0. */
int stop_signal(void);

/* As record_run, for `argv`, `envp`, the two descriptors and the ticks. */
enum record_status run_untraced(const struct record_options *options, struct record_result *result);

#endif
