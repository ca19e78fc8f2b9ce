/* Letting go of dead peers' twins. */
#ifndef RAMPGC_GC_COLLECT_PEER_CALLS_H
#define RAMPGC_GC_COLLECT_PEER_CALLS_H

#include "gc/collect/collector.h"

/* Outside the world: releases a batch, and returns how many. */
size_t peers_release_step(struct collector *collector);

#endif
