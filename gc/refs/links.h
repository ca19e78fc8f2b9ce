/* A host's links: words that are cleared when their targets die. */
#ifndef RAMPGC_GC_REFS_LINKS_H
#define RAMPGC_GC_REFS_LINKS_H

#include "gc/refs/trial.h"

/* As host.h has them. */
int links_add(struct refs *refs, enum link_length length, uintptr_t place, uintptr_t target);
int links_move(struct refs *refs, enum link_length length, uintptr_t place, uintptr_t new_place);
int links_remove(struct refs *refs, enum link_length length, uintptr_t place);

/* Before and after the finalizers are judged. */
void links_clear_short(struct trial *trial);
void links_clear_the_rest(struct trial *trial);

#endif
