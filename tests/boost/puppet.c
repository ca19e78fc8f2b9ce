#include "tests/boost/puppet.h"

#include "tests/sched/fake_kernel.h"
#include "tests/support/test.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RENAME,
    SPAWN,
    END,
};

static void *obey(void *argument)
{
    struct puppet *puppet = argument;
    puppet->tid = gettid();
    while (puppet->order != END) {
        if (puppet->order == RENAME)
            prctl(PR_SET_NAME, puppet->name);
        else
            puppet_start(puppet->child, puppet->name);
        sem_post(&puppet->done);
        sem_wait(&puppet->told);
    }
    return NULL;
}

void puppet_start(struct puppet *puppet, const char *name)
{
    *puppet = (struct puppet){.name = name, .order = RENAME};
    sem_init(&puppet->told, 0, 0);
    sem_init(&puppet->done, 0, 0);
    ck_assert_int_eq(pthread_create(&puppet->thread, NULL, obey, puppet), 0);
    sem_wait(&puppet->done);
}

static void tell(struct puppet *puppet, int order, const char *name)
{
    puppet->order = order;
    puppet->name = name;
    sem_post(&puppet->told);
    if (order != END)
        sem_wait(&puppet->done);
}

void puppet_rename(struct puppet *puppet, const char *name)
{
    tell(puppet, RENAME, name);
}

void puppet_spawn(struct puppet *parent, struct puppet *child, const char *name)
{
    parent->child = child;
    tell(parent, SPAWN, name);
    fake_thread_set(child->tid, fake_thread(parent->tid));
}

void puppet_end(struct puppet *puppet)
{
    tell(puppet, END, NULL);
    pthread_join(puppet->thread, NULL);
}

static int gate[2];

int start_process(const char *name, int depth, int *top)
{
    int ready[2];
    int pid;
    ck_assert(pipe(ready) == 0 && (gate[0] || pipe(gate) == 0));
    *top = fork();
    if (*top == 0) {
        close(gate[1]);
        while (depth-- > 0)
            if (fork())
                _exit(wait(NULL) < 0);
        prctl(PR_SET_NAME, name);
        pid = getpid();
        _exit(write(ready[1], &pid, sizeof pid) < 0 || read(gate[0], &pid, 1) < 0);
    }
    ck_assert_int_eq(read(ready[0], &pid, sizeof pid), sizeof pid);
    close(ready[0]);
    close(ready[1]);
    return pid;
}

void end_processes(void)
{
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
}

int clamp_of(int tid)
{
    return fake_thread(tid).min;
}

void set_clamps(int tid, int min, int max)
{
    fake_thread_set(tid, (struct uclamp_state){.min = min, .max = max});
}
