#include "tools/rampgc/boost/keeper.h"

#include "sched/clock.h"
#include "sched/priority.h"
#include "sched/spawn.h"
#include "tools/rampgc/cli/cli.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#define FASTEST_SCAN_NS (10 * NS_PER_MS)
#define SLOWEST_SCAN_NS (KEEPER_SLOWEST_SCAN_MS * NS_PER_MS)
/* Scans take at most 1% of a CPU, which is far too little to raise its clock. */
#define REST_PER_WORK 100
#define PATIENCE_NS (2 * NS_PER_SECOND)
#define MOST_LAST_SCANS (LONGEST_FORK_NS / FASTEST_SCAN_NS)

int keeper_check_proc(void)
{
    if (family_can_be_listed())
        return CLI_DONE;
    return cli_fail(CLI_REFUSED, "cannot find threads: /proc is missing, or is another PID "
                                 "namespace's; mount it for this one");
}

static bool scan(struct keeper *keeper)
{
    family_scan(&keeper->family);
    return clamps_update(&keeper->clamps, &keeper->family);
}

/* Threads are started and named in flurries, so scans are frequent after news and then slow down.
 * Of two scans the cheaper counts, since meeting a thread costs more than finding it again. */
static void *keep(void *argument)
{
    struct keeper *keeper = argument;
    priority_become_batch();
    uint64_t start_ns = clock_now_ns();
    uint64_t news_ns = start_ns;
    uint64_t last_cost_ns = 0;
    uint64_t least_rest_ns = FASTEST_SCAN_NS;
    bool is_patient = true;
    for (;;) {
        uint64_t now_ns = clock_now_ns();
        uint64_t rest_ns = MAX(least_rest_ns, MIN((now_ns - news_ns) / 4, SLOWEST_SCAN_NS));
        if (!prompter_serve(&keeper->prompter, &keeper->clamps, keeper->stop,
                            now_ns + least_rest_ns, now_ns + rest_ns))
            break;
        uint64_t before_ns = clock_thread_cpu_ns();
        if (scan(keeper))
            news_ns = clock_now_ns();
        uint64_t cost_ns = clock_thread_cpu_ns() - before_ns;
        least_rest_ns = MAX(FASTEST_SCAN_NS, REST_PER_WORK * MIN(cost_ns, last_cost_ns));
        last_cost_ns = cost_ns;
        if (is_patient && now_ns - start_ns > PATIENCE_NS && keeper->family.member_count > 0) {
            is_patient = false;
            if (!keeper->tally.chosen)
                tally_none_yet(&keeper->tally, keeper->clamps.choice, &keeper->family);
        }
    }
    prompter_free(&keeper->prompter);
    return NULL;
}

void keeper_open(struct keeper *keeper, const struct keeper_config *config)
{
    *keeper = (struct keeper){
        .tally = {.root = config->root, .out = config->out},
        .family = {.root = config->pid, .takes_orphans = config->takes_orphans},
        .clamps = {.choice = config->choice, .clamp = config->clamp, .tally = &keeper->tally},
        .stop = -1,
    };
    scan(keeper);
}

int keeper_start(struct keeper *keeper)
{
    keeper->stop = eventfd(0, EFD_CLOEXEC);
    if (keeper->stop < 0)
        return -errno;
    int error =
        spawn_thread(&keeper->thread, (struct thread_spec){"rampgc-keeper", keep, keeper, true});
    if (error) {
        close(keeper->stop);
        keeper->stop = -1;
    }
    return error;
}

/* A thread can hand the clamp down until the moment that it loses it. */
static void put_all_back(struct keeper *keeper)
{
    struct timespec pause = clock_timespec(FASTEST_SCAN_NS);
    keeper->clamps.is_releasing = true;
    for (uint64_t i = 0; i < MOST_LAST_SCANS; i++) {
        size_t before = keeper->tally.put_back;
        bool was_settled = !clamps_may_spread(&keeper->clamps);
        scan(keeper);
        if (was_settled && keeper->tally.put_back == before &&
            (i > 0 || !keeper->clamps.donors.count))
            break;
        nanosleep(&pause, NULL);
    }
}

void keeper_close(struct keeper *keeper)
{
    if (keeper->stop >= 0) {
        eventfd_write(keeper->stop, 1);
        pthread_join(keeper->thread, NULL);
        close(keeper->stop);
    }
    put_all_back(keeper);
    clamps_free(&keeper->clamps);
    family_free(&keeper->family);
    tally_free(&keeper->tally);
}
