/* A stand-in for Android's libandroid.so. It has the calls of one API level, keeps count of them,
 * and fails the test when one breaks a rule of the NDK's documentation. */
#ifndef RAMPGC_TESTS_HINTS_LIBANDROID_H
#define RAMPGC_TESTS_HINTS_LIBANDROID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How the system behaves. */
struct phone {
    int api;
    bool has_no_manager; /* as where the vendor has no hints */
    bool rations_spikes; /* they get EBUSY */
    bool is_tracing;
    bool is_loaded; /* by the program, before we ask */
    void (*on_open)(void);
    void (*on_report)(void);
};

/* What it has seen. */
struct phone_log {
    int opened;
    int closed;
    int threads_set;
    int spikes;
    int reports;
    int reports_over_target;
    int64_t reported_ns;
    int64_t target_ns;
    int open_sections;
};

void phone_be(struct phone wanted);
struct phone_log phone_log(void);

/* Whether an open session has that thread. */
bool phone_hints_thread(int tid);

/* The sessions that are open get EPIPE from now on. */
void phone_restart_service(void);

/* Sections so far, as "name(" and ")". */
const char *phone_trace(void);

#endif
