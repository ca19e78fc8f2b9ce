/* Chooses the spans that a process's diagnosis is about. The analysis must be grouped by process.
 */
#ifndef RAMPGC_TOOLS_REPORT_CULPRIT_H
#define RAMPGC_TOOLS_REPORT_CULPRIT_H

#include "tools/rampgc/report/analysis.h"

/* The kind that held up late frames longest, else the one that took the most time. NULL if the
 * process has no closed span. */
const struct kind *main_kind(const struct analysis *analysis, const struct process *process);

/* The process that the report's verdict is about, or NULL when no span is closed. */
const struct process *main_process(const struct analysis *analysis);

/* The longest in total of the kinds with that role, or NULL. */
const struct kind *longest_kind(const struct analysis *analysis, const struct process *process,
                                enum role role);

/* Whether its collections had the program stopped for most of their time. */
bool is_mostly_paused(const struct analysis *analysis, const struct kind *kind);

struct culprit {
    struct kind kind;
    bool is_narrowed; /* to the collections that held up late frames, leaving others out */
};

/* All the process's collections of that kind's name, whatever spans lie around them. If some held
 * up late frames, those alone: an average with the harmless ones would hide the cause. */
struct culprit culprit_of(const struct analysis *analysis, const struct kind *kind);
void culprit_free(struct culprit *culprit);

#endif
