/* What GC did to a process, why, and what to change, in plain words. */
#ifndef RAMPGC_TOOLS_REPORT_DIAGNOSIS_H
#define RAMPGC_TOOLS_REPORT_DIAGNOSIS_H

#include "tools/rampgc/report/culprit.h"

struct statement {
    const char *label; /* "collections", "frames", "cause" or "remedy" */
    char *text;        /* one or more sentences */
};

struct diagnosis {
    char *process;  /* "shop (100)" */
    char *headline; /* "GC made 1 of 6 frames late" */
    struct statement *statements;
    size_t count;
    char *verdict; /* all of it in one paragraph */
};

/* The analysis must be grouped by process. */
struct diagnosis diagnose_process(const struct analysis *analysis, const struct process *process);
void diagnosis_free(struct diagnosis *diagnosis);

/* These return a string for free(). */
char *describe_process(const struct process *process);
/* On the processes that draw frames and never collect; NULL if there is none. */
char *describe_bystanders(const struct analysis *analysis);

#endif
