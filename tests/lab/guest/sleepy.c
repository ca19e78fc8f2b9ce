/* A program that knows nothing of rampgc, with a thread named gc-worker that works in bursts. It
 * prints their times as JSON, from each wake-up's cause to the burst's end.
 *
 * usage: sleepy busy|asked|timer BURST_MS SLEEP_MS ROUNDS */
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    WARMUPS = 10,
    MOST_ROUNDS = 100,
    STEPS_IN_A_MS = 195000, /* at the lab's highest clock, roughly */
};

static const char *mode;
static long burst_ms, sleep_ms, rounds;
static sem_t asked, done;
static double times_ms[WARMUPS + MOST_ROUNDS];

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void work(void)
{
    for (uint64_t step = 0, value = 3; step < (uint64_t)burst_ms * STEPS_IN_A_MS; step++) {
        value = value * value + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

/* The sleeps differ, so that wake-ups fall all over the scheduler's tick. Returns when it ended. */
static int64_t nap(long round)
{
    int64_t until = now_ns() + sleep_ms * 1000000 + round * 1370000 % 4000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){until / 1000000000, until % 1000000000}, NULL);
    return until;
}

static void *run_worker(void *unused)
{
    pthread_setname_np(pthread_self(), "gc-worker");
    for (long round = 0; round < WARMUPS + rounds; round++) {
        if (strcmp(mode, "asked") == 0) {
            sem_wait(&asked);
            work();
            sem_post(&done);
        } else {
            int64_t start = strcmp(mode, "timer") == 0 ? nap(round) : now_ns();
            work();
            times_ms[round] = (double)(now_ns() - start) / 1e6;
        }
    }
    return unused;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    if (argc != 5 || (rounds = strtol(argv[4], NULL, 10)) < 1 || rounds > MOST_ROUNDS) {
        fputs("usage: sleepy busy|asked|timer BURST_MS SLEEP_MS ROUNDS\n", stderr);
        return 2;
    }
    mode = argv[1];
    burst_ms = strtol(argv[2], NULL, 10);
    sleep_ms = strtol(argv[3], NULL, 10);
    pthread_t worker;
    if (sem_init(&asked, 0, 0) || sem_init(&done, 0, 0) ||
        pthread_create(&worker, NULL, run_worker, NULL))
        return 3;
    for (long round = 0; strcmp(mode, "asked") == 0 && round < WARMUPS + rounds; round++) {
        nap(round);
        int64_t start = now_ns();
        sem_post(&asked);
        sem_wait(&done);
        times_ms[round] = (double)(now_ns() - start) / 1e6;
    }
    pthread_join(worker, NULL);
    double *kept = times_ms + WARMUPS;
    qsort(kept, (size_t)rounds, sizeof *kept, by_value);
    printf("{\"median_ms\":%.3f,\"longest_ms\":%.3f}\n", kept[rounds / 2], kept[rounds - 1]);
    return 0;
}
