/* Tells when another process's thread takes or leaves a CPU, or starts a child. It is a perf event
 * that counts nothing, and needs no privilege for one's own programs up to perf_event_paranoid 2.
 */
#ifndef RAMPGC_TOOLS_BOOST_WATCH_H
#define RAMPGC_TOOLS_BOOST_WATCH_H

#include <stdbool.h>

#define WATCH_CHILDREN 16

/* Zero is a closed one. */
struct watch {
    struct perf_event_mmap_page *ring;
    int descriptor; /* ready at each piece of news, and hung up once the thread has ended */
    bool has_ended; /* for whoever polls it to set */

    /* The news so far, for the reader to clear. */
    int children[WATCH_CHILDREN]; /* by thread ID */
    int child_count;
    bool has_lost_news; /* so there may be more */
    bool has_switched;
    bool is_running; /* after the last switch, which was on `cpu` */
    int cpu;
};

/* Returns 0 or a negative errno. */
int watch_open(struct watch *watch, int tid);
void watch_read(struct watch *watch);
void watch_close(struct watch *watch);

#endif
