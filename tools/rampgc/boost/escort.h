/* Stays with a command or a running process, under a keeper, until it ends or a signal comes. Each
 * function returns an exit status, and leaves the signals blocked for the caller to exit with it.
 */
#ifndef RAMPGC_TOOLS_BOOST_ESCORT_H
#define RAMPGC_TOOLS_BOOST_ESCORT_H

#include "tools/rampgc/boost/keeper.h"

int escort_process(const struct keeper_config *config);
/* It takes no notice of the config's `pid`. */
int escort_command(struct keeper_config config, char *const *command);

#endif
