/* What the kernel made of the clamps: in counts, and in words that are each said once. */
#ifndef RAMPGC_TOOLS_BOOST_TALLY_H
#define RAMPGC_TOOLS_BOOST_TALLY_H

#include "sched/grant.h"
#include "tools/rampgc/boost/family.h"
#include "tools/rampgc/common/text.h"

/* Zero but for `root` and `out`. */
struct tally {
    const char *root; /* see sched/sysfile.h */
    FILE *out;        /* or NULL, to say nothing */

    size_t chosen;
    size_t refused; /* of those */
    size_t put_back;
    size_t stuck;                 /* the kernel refused to put their clamps back */
    enum ramp_boost_status worst; /* they rise from off to those that grant nothing */
    int most_granted;
    long rate_limit_us; /* the longest among the governors */
    int watch_error;    /* a negative errno, if some thread could not be watched */
    struct notes said;
};

/* `error` is what the kernel answered. Returns whether the clock will follow a clamp. */
bool tally_chosen(struct tally *tally, const struct member *thread, int clamp, int own, int error);
void tally_stuck(struct tally *tally, const struct member *thread, int clamp, int error);
void tally_unwatched(struct tally *tally, int error);
/* For a refusal that no one thread has met. */
void tally_refusal(struct tally *tally, int error);
/* Says that no thread is chosen, and which ones there are. */
void tally_none_yet(struct tally *tally, const struct choice *choice, const struct family *family);

void tally_free(struct tally *tally);

/* Why the clock rises late, and the way out; for free(). */
char *describe_watch_error(int error);

#endif
