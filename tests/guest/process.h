/* The fixture's heap, as its process sees it. */
#ifndef RAMPGC_TESTS_GUEST_PROCESS_H
#define RAMPGC_TESTS_GUEST_PROCESS_H

#include "tests/gc/fixture.h"
#include "tests/support/process.h"

/* The bytes of the fixture's heap that have pages. */
size_t heap_resident_bytes(void);

/* In a blocking region of the fixture's heap. */
void rest_ms(unsigned milliseconds);

/* Only the test's timeout ends it otherwise. */
#define REST_UNTIL(condition) \
    while (!(condition))      \
    rest_ms(2)

#endif
