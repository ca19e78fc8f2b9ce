/* Garbage cycles that run through our heap and a stand-in foreign one. */
#ifndef RAMPGC_TOOLS_WORKLOADS_PEERS_H
#define RAMPGC_TOOLS_WORKLOADS_PEERS_H

#include "tools/workloads/workload.h"

/* Drops as many new peers as --peers says. The foreign side keeps a quarter until the next call. */
void peers_drop(struct run *run);
/* Checks that none of those that it keeps was lost, and returns how many others were freed. */
int64_t peers_check(void);

#endif
