/* Debian's own binaries must print on our library what they print on libgc. */
#ifndef RAMPGC_TESTS_LIBGC_JOB_H
#define RAMPGC_TESTS_LIBGC_JOB_H

#include "tests/libgc/fixture.h"
#include "tests/support/command.h"

#define JOBS TEST_SOURCE_DIR "/tests/libgc/jobs/"

#define NEEDS_PLAIN_BUILD() \
    if (!TEST_PLAIN_BUILD)  \
    SKIP("Debian's programs are built without a sanitizer, for this machine")

struct job {
    const char *command;
    const char *sign_of_life; /* in its output */
    unsigned stress;          /* for about a hundred cycles */
};

/* With the default options, under stress and without tracking. */
void job_compare(const struct job *job);

#endif
