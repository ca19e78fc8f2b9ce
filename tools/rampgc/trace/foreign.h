/* Files that people take for traces, but that have no scheduling data. Each function returns what
 * the file is, as in "a JFR recording", or NULL. */
#ifndef RAMPGC_TOOLS_TRACE_FOREIGN_H
#define RAMPGC_TOOLS_TRACE_FOREIGN_H

#include "tools/rampgc/trace/builder.h"

/* For the start of a file. The second is a guess, for when no format of ours fits. */
const char *foreign_by_magic(struct text head);
const char *foreign_by_phrase(struct text head);

/* For a key of the outermost object of a JSON file that has no trace events. */
const char *foreign_by_json_key(struct text key);

/* Fails the builder with one of their answers, and the command that records a useful trace. */
void foreign_refuse(struct builder *builder, const char *what);

#endif
