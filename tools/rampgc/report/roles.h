/* What the names of spans and threads say about their part in a collection. */
#ifndef RAMPGC_TOOLS_REPORT_ROLES_H
#define RAMPGC_TOOLS_REPORT_ROLES_H

#include <stdbool.h>

enum role {
    ROLE_NONE,
    ROLE_PAUSE,  /* runs the collector while the program is stopped */
    ROLE_CYCLE,  /* runs the collector while the program goes on */
    ROLE_WORKER, /* works for a collection that another thread runs */
    ROLE_ASSIST, /* the same, on a thread that the program needs */
    ROLE_STW,    /* holds the program stopped, for a collection that other spans lead */
    ROLE_WAIT,   /* is blocked for a collection */
};

struct span_role {
    enum role role;
    /* The name has other uses too, and counts only during a collection. */
    bool needs_collection;
    /* The threads that it stops, or that asked for it and wait, have no spans to say so. */
    bool stops_silently;
};

struct span_role role_of_span(const char *name);

static inline bool role_leads(enum role role)
{
    return role == ROLE_PAUSE || role == ROLE_CYCLE;
}

/* Whether a report shows spans of this name unasked. */
bool is_collection(const char *name);
bool is_frame(const char *name);

/* A set of these; none for a thread of the program. */
enum thread_job {
    JOB_RUNTIME = 1,      /* the runtime's own, on which the program does not run */
    JOB_PAUSE_WORKER = 2, /* what it does during a pause is for that pause */
    JOB_CYCLE_WORKER = 4, /* likewise for a concurrent cycle */
    JOB_CYCLE_DRIVER = 8, /* its collector's pauses are all parts of cycles that it starts */
    JOB_WORKER = JOB_RUNTIME | JOB_PAUSE_WORKER | JOB_CYCLE_WORKER,
};

unsigned job_of_thread(const char *name);

#endif
