/* A kernel with uclamp, and the /sys and /proc of a made-up machine, for hosts that have neither.
 * The lab runs the same code against a real kernel. */
#ifndef RAMPGC_TESTS_SCHED_FAKE_KERNEL_H
#define RAMPGC_TESTS_SCHED_FAKE_KERNEL_H

#include "sched/uclamp.h"

/* From now on sched_setattr and sched_getattr are the fake's. Unless `refusal` is 0,
 * sched_setattr fails with that errno. */
void fake_kernel_start(int refusal);

/* It then has no -1 for the default, and checks the parameters that it is told to keep. */
void fake_kernel_be_5_10(void);

/* `tid` 0 is the caller. */
struct uclamp_state fake_thread(int tid);
void fake_thread_set(int tid, struct uclamp_state state);
int fake_setattr_calls(void);

/* kernel.sched_util_clamp_min_rt_default, which is 1024 until then. */
void fake_real_time_default(int clamp);
/* Whether the last clamp that any thread was given was its default. */
bool fake_last_clamp_was_default(void);

/* The machine's root, in the scratch folder. */
const char *fake_root(void);
__attribute__((format(printf, 2, 3))) void fake_file(const char *text, const char *path, ...);

/* Gives every CPU that the host has a 2.4 GHz clock under this driver and governor. */
void fake_cpufreq(const char *driver, const char *governor);
void fake_each_cpu(const char *text, const char *file);

#endif
