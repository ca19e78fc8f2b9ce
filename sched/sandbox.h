/* Which of the system calls that we can do without may be made.
 *
 * A seccomp filter can kill the process for a call, and can't be read. So where there is one, each
 * call is first tried in a short-lived child, which the program sees no signal or status of. A call
 * that merely fails there counts as permitted. Nothing here allocates. */
#ifndef RAMPGC_SCHED_SANDBOX_H
#define RAMPGC_SCHED_SANDBOX_H

#include <stdbool.h>

enum optional_call {
    CALL_LIMIT_CORE,
    CALL_SET_DUMPABLE,
    CALL_WAIT,
    CALL_START_THREAD,
    CALL_YIELD,
    CALL_MOVE_DESCRIPTOR,
    CALL_ASK_FOR_FILTERS,
    CALL_NAME_THREAD,
    CALL_SET_TIMER_SLACK,
    CALL_UNSHARE_FOLDERS,
    CALL_UNSHARE_DESCRIPTORS,
    CALL_READ_CLAMP,
    CALL_SET_CLAMP,
    CALL_SET_AFFINITY,
    CALL_SET_PRIORITY,
    CALL_NUMA,
    CALL_IO_URING,
    CALL_TRACK_WRITES,
    CALL_DISCARD_PAGES,
    CALL_ADVISE_PAGES,
    CALL_SPLIT_PAGES,
    CALL_MSYNC,
    CALL_SIGALTSTACK,
    CALL_SYSINFO,
    CALL_ROUSE_THREAD,
    CALL_ASK_FOR_READ_TERMS,
};

/* Looks for filters of the calling thread that have not been probed yet, and probes them. Call it
 * before something new is set up, since a program can add a filter at any time. */
void sandbox_survey(void);

/* Two loads once there has been a survey, and then safe in a signal handler. */
bool sandbox_permits(enum optional_call call);

/* Whether a probe was killed for it. For calls that are worth the risk of a filter that is unknown.
 */
bool sandbox_kills_for(enum optional_call call);

/* From now on no child is made, and a filter that has not been probed forbids every such call. */
void sandbox_stop_probing(void);

/* Whether the last survey found a filter that it could not probe. */
bool sandbox_is_unknown(void);

#endif
