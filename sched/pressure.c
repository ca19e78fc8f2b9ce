#include "sched/pressure.h"

#include "sched/cgroup.h"
#include "sched/clock.h"
#include "sched/descriptor.h"
#include "sched/spawn.h"
#include "sched/sysfile.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Some thread stalled for 150 ms out of 2 s. No shorter window is open to an ordinary user. */
static const char threshold[] = "some 150000 2000000";
#define WINDOW_NS (2 * NS_PER_SECOND)
#define LONGEST_REST_NS (64 * NS_PER_SECOND)

static int arm(int descriptor)
{
    if (descriptor < 0 || write(descriptor, threshold, sizeof threshold) >= 0)
        return descriptor;
    int error = -errno;
    close(descriptor);
    return error;
}

static void arm_first_group(const struct cgroup *group, void *context)
{
    int *trigger = context;
    if (*trigger < 0 && group->unified)
        *trigger = arm(sysfile_open(O_RDWR, CGROUP_FILE(group, "memory.pressure")));
}

static int open_trigger(const char *root)
{
    int trigger = -ENOENT;
    cgroup_walk(root, 0, "memory", arm_first_group, &trigger);
    return trigger >= 0 ? trigger : arm(sysfile_open(O_RDWR, root, "/proc/pressure/memory"));
}

static void *watch_until_stopped(void *argument)
{
    const struct pressure_watch *watch = argument;
    struct pollfd watched[] = {{watch->trigger, POLLPRI, 0}, {watch->stop, POLLIN, 0}};
    for (uint64_t rest_ns = 0, told_ns = 0;;) {
        if (poll(watched, 2, -1) < 0) {
            nanosleep(&(struct timespec){.tv_nsec = 100 * NS_PER_MS}, NULL);
            continue;
        }
        /* An error on the trigger means that its cgroup is gone. */
        if (watched[1].revents || (watched[0].revents & ~POLLPRI))
            return NULL;
        uint64_t now = clock_now_ns();
        if (now - told_ns < rest_ns)
            continue;
        bool lasts = told_ns && now - told_ns < rest_ns + 2 * WINDOW_NS;
        rest_ns = !lasts ? WINDOW_NS : rest_ns < LONGEST_REST_NS ? 2 * rest_ns : rest_ns;
        told_ns = now;
        watch->on_pressure(watch->context);
    }
}

int pressure_watch_start(struct pressure_watch *watch, const char *root,
                         void (*on_pressure)(void *context), void *context)
{
    *watch = (struct pressure_watch){
        .trigger = open_trigger(root), .on_pressure = on_pressure, .context = context};
    if (watch->trigger < 0)
        return watch->trigger;
    watch->stop = descriptor_raise(eventfd(0, EFD_CLOEXEC));
    struct thread_spec spec = {"rampgc-psi", watch_until_stopped, watch, false};
    int error = watch->stop < 0 ? -errno : spawn_thread(&watch->thread, spec);
    if (error && watch->stop >= 0)
        close(watch->stop);
    if (error)
        close(watch->trigger);
    watch->started = !error;
    return error;
}

static void close_descriptors(struct pressure_watch *watch)
{
    close(watch->stop);
    close(watch->trigger);
    watch->started = false;
}

void pressure_watch_stop(struct pressure_watch *watch)
{
    if (!watch->started)
        return;
    eventfd_write(watch->stop, 1);
    spawn_join(watch->thread);
    close_descriptors(watch);
}

void pressure_watch_forked(struct pressure_watch *watch)
{
    if (watch->started)
        close_descriptors(watch);
}
