/* A program that goes to sleep is collected there, and does not notice. */
#include "tests/libgc/threading.h"
#include "tests/support/process.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BURST (96 * MIB)

#define NEEDS_SLEEPS_SEEN()                      \
    NEEDS_OWN_PROCESS();                         \
    if (access("/proc/self/syscall", R_OK) != 0) \
    SKIP("this kernel does not say which system call a thread is in")

static int ends[2];
static pthread_t collected_on;

static void note_thread(void)
{
    collected_on = pthread_self();
}

NOINLINE static void burst(void)
{
    void *volatile *table = GC_malloc(BURST / KIB);
    for (size_t slot = 0; slot < BURST / KIB / sizeof *table; slot++)
        table[slot] = memset(GC_malloc_atomic(8 * KIB - 1), 1, 8 * KIB - 1);
    for (size_t slot = 0; slot < BURST / KIB / sizeof *table; slot++)
        table[slot] = NULL;
}

static size_t resident_bytes_of(pid_t process)
{
    char path[64];
    char text[128] = "";
    snprintf(path, sizeof path, "/proc/%d/statm", process);
    int file = open(path, O_RDONLY);
    REQUIRE(file >= 0 && read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    return strtoul(strchr(text, ' '), NULL, 10) * (size_t)getpagesize();
}

/* A child, since a thread would keep the program from being asleep. */
static void wake_once_it_has_shrunk(void)
{
    pid_t sleeper = getpid();
    REQUIRE(pipe(ends) == 0 && resident_bytes_of(sleeper) > BURST);
    if (fork())
        return;
    while (getppid() == sleeper && resident_bytes_of(sleeper) > BURST / 4)
        usleep(10000);
    _Exit(write(ends[1], "!", 1) != 1);
}

static bool in_read(void)
{
    char byte;
    return read(ends[0], &byte, 1) == 1;
}

static bool in_poll(void)
{
    return poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 100000) == 1;
}

static bool in_select(void)
{
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    return select(ends[0] + 1, &readable, NULL, NULL, &(struct timeval){.tv_sec = 100}) == 1;
}

static bool in_epoll(void)
{
    int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event) == 0 &&
           epoll_wait(set, &event, 1, -1) == 1;
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool in_whole_sleeps(void)
{
    while (poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 0) {
        int64_t start = now_ms();
        if (usleep(300000) != 0 || now_ms() - start < 300)
            return false;
    }
    return true;
}

static void *poll_for_blocking(void *unused)
{
    (void)unused;
    return in_poll() ? ends : NULL;
}

static bool in_do_blocking(void)
{
    return GC_do_blocking(poll_for_blocking, NULL);
}

static void *poll_patiently(void *unused)
{
    while (!in_poll())
        REQUIRE(errno == EINTR);
    return unused;
}

/* Where poll is made of ppoll, a thread that is only stopped gets EINTR, as on libgc. */
static bool beside_another_sleeper(void)
{
#if defined(SYS_poll) && !ON_ANDROID
    pthread_t other = start(poll_for_blocking, NULL);
#else
    pthread_t other = start(poll_patiently, ends);
#endif
    return in_select() && join(other);
}

static bool (*const ways_to_sleep[])(void) = {
    in_read, in_poll, in_select, in_epoll, in_whole_sleeps, in_do_blocking, beside_another_sleeper};

TEST_LOOP(memory_goes_back_while_it_sleeps_on, 2 * COUNT_OF(ways_to_sleep))
{
    NEEDS_SLEEPS_SEEN();
    setenv("RAMPGC_OPTIONS", _i % 2 ? "idle=200,dirty=off" : "idle=200", true);
    void *slots[SAMPLES];
    samples_fill(slots);
    burst();
    GC_set_start_callback(note_thread);
    wake_once_it_has_shrunk();
    ck_assert_msg(ways_to_sleep[_i / 2](), "it woke with %s", strerror(errno));
    ck_assert(pthread_equal(collected_on, pthread_self()));
    make_garbage();
    samples_check(slots);
}

static void on_own_signal(int signal)
{
    (void)signal;
    STORE(over, true);
}

enum reason {
    DISABLED,
    TURNED_OFF,
    SIGNAL_IS_TAKEN,
    SIGNAL_IS_BLOCKED,
    SOCKET_HAS_TIMEOUT,
    SOCKET_WAITS_FOR_MORE,
    TERMINAL_HAS_TIMEOUT,
    TERMINAL_WAITS_FOR_MORE,
    ON_SIGNAL_STACK,
    ON_DISARMED_SIGNAL_STACK,
    ON_SIGNAL_STACK_WITH_NOTHING_BLOCKED,
    RUNNING,
    REASONS
};

static void open_raw_terminal(cc_t least, cc_t tenths)
{
    struct termios modes;
    REQUIRE(openpty(&ends[1], &ends[0], NULL, NULL, NULL) == 0 && tcgetattr(ends[0], &modes) == 0);
    cfmakeraw(&modes);
    modes.c_cc[VMIN] = least;
    modes.c_cc[VTIME] = tenths;
    REQUIRE(tcsetattr(ends[0], TCSANOW, &modes) == 0);
}

static void open_socket(int option, const void *value, socklen_t size)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
            setsockopt(ends[0], SOL_SOCKET, option, value, size) == 0);
}

static void read_two_bytes_that_come_apart(void)
{
    char bytes[2];
    if (!fork())
        _Exit(write(ends[1], "1", 1) != 1 || usleep(500000) || write(ends[1], "2", 1) != 1);
    ck_assert_int_eq(read(ends[0], bytes, 2), 2);
}

static void pass_half_a_second(int sleeps)
{
    for (int64_t start = now_ms(); now_ms() - start < 500;)
        REQUIRE(!sleeps || usleep(100000) == 0);
}

static void sleep_for_half_a_second(int signal)
{
    REQUIRE(usleep(signal ? 500000 : 0) == 0);
}

static size_t depth_of_handler(int stack_flags, int handler_flags, void (*handler)(int))
{
    static char stack[256 * KIB];
    memset(stack, 'x', sizeof stack);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack, .ss_flags = stack_flags}, NULL);
    sigaction(SIGUSR1,
              &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK | handler_flags},
              NULL);
    raise(SIGUSR1);
    size_t unused = 0;
    while (stack[unused] == 'x')
        unused++;
    return sizeof stack - unused;
}

/* The stack may have no room for a second signal. */
static void sleep_on_signal_stack(int stack_flags, int handler_flags)
{
    sleep_for_half_a_second(0);
    size_t one_signal = depth_of_handler(stack_flags, handler_flags, on_own_signal);
    STORE(over, false);
    ck_assert_uint_lt(depth_of_handler(stack_flags, handler_flags, sleep_for_half_a_second),
                      one_signal / 2 * 3);
}

static void wait_for_a_while(enum reason reason)
{
    const int disarm_in_handler = INT_MIN; /* SS_AUTODISARM, which glibc's headers lack */
    switch (reason) {
    case SOCKET_HAS_TIMEOUT:
        open_socket(SO_RCVTIMEO, &(struct timeval){.tv_usec = 500000}, sizeof(struct timeval));
        REQUIRE(!in_read() && errno == EAGAIN);
        return;
    case SOCKET_WAITS_FOR_MORE:
        open_socket(SO_RCVLOWAT, &(int){2}, sizeof(int));
        read_two_bytes_that_come_apart();
        return;
    case TERMINAL_HAS_TIMEOUT:
        open_raw_terminal(0, 5);
        REQUIRE(!in_read());
        return;
    case TERMINAL_WAITS_FOR_MORE:
        open_raw_terminal(2, 0);
        read_two_bytes_that_come_apart();
        return;
    case ON_SIGNAL_STACK:
    case ON_DISARMED_SIGNAL_STACK:
        sleep_on_signal_stack(reason == ON_SIGNAL_STACK ? 0 : disarm_in_handler, 0);
        return;
    case ON_SIGNAL_STACK_WITH_NOTHING_BLOCKED:
        sleep_on_signal_stack(0, SA_NODEFER);
        return;
    default:
        pass_half_a_second(reason != RUNNING);
    }
}

TEST_LOOP(it_is_left_alone_where_it_might_notice, REASONS)
{
    NEEDS_OWN_PROCESS();
    setenv("RAMPGC_OPTIONS", _i == TURNED_OFF ? "idle=off" : "idle=50", true);
    burst();
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, GC_get_suspend_signal());
    if (_i == DISABLED)
        GC_disable();
    if (_i == SIGNAL_IS_TAKEN)
        signal(GC_get_suspend_signal(), on_own_signal);
    if (_i == SIGNAL_IS_BLOCKED)
        sigprocmask(SIG_BLOCK, &signals, NULL);
    GC_word before = GC_get_gc_no();
    wait_for_a_while((enum reason)_i);
    ck_assert_uint_eq(GC_get_gc_no(), before);
    ck_assert(!LOAD(over) && sigpending(&signals) == 0 && sigisemptyset(&signals));
}

TEST(a_signal_of_its_own_still_ends_a_sleep_that_was_resumed)
{
    NEEDS_OWN_PROCESS();
    setenv("RAMPGC_OPTIONS", "idle=50", true);
    burst();
    signal(SIGALRM, on_own_signal);
    alarm(1);
    struct timespec left;
    ck_assert(nanosleep(&(struct timespec){.tv_sec = 100}, &left) == -1 && errno == EINTR);
    ck_assert(LOAD(over) && left.tv_sec > 50 && left.tv_sec < 100);
}

static int raised_in_pause;

static void raise_in_pause(void)
{
    raise(raised_in_pause);
}

static void burst_and_expect(int signal)
{
    setenv("RAMPGC_OPTIONS", "idle=50", true);
    burst();
    raised_in_pause = signal;
    GC_set_start_callback(raise_in_pause);
}

TEST(a_signal_that_comes_during_the_pause_interrupts_a_read)
{
    NEEDS_SLEEPS_SEEN();
    REQUIRE(pipe(ends) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_own_signal}, NULL);
    burst_and_expect(SIGUSR1);
    ck_assert(!in_read() && errno == EINTR && LOAD(over));
}

TEST(an_ignored_signal_that_comes_during_the_pause_interrupts_nothing)
{
    NEEDS_SLEEPS_SEEN();
    burst_and_expect(SIGCHLD);
    wake_once_it_has_shrunk();
    ck_assert(in_poll());
}

static pthread_mutex_t inheriting_mutex;
static pthread_t locker;
static bool is_unlocked;

static void *lock_inheriting_mutex(void *unused)
{
    REQUIRE(pthread_mutex_lock(&inheriting_mutex) == 0 && LOAD(is_unlocked));
    return unused;
}

static void signal_locker_once_stopped(GC_EventType event)
{
    if (event == GC_EVENT_POST_STOP_WORLD)
        pthread_kill(locker, SIGUSR1);
}

TEST(a_signal_that_comes_during_the_pause_ends_no_wait_for_a_mutex)
{
    NEEDS_SLEEPS_SEEN();
    setenv("RAMPGC_OPTIONS", "idle=50", true);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&inheriting_mutex, &attributes);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_own_signal}, NULL);
    burst();
    pthread_mutex_lock(&inheriting_mutex);
    locker = start(lock_inheriting_mutex, NULL);
    GC_set_on_collection_event(signal_locker_once_stopped);
    while (!LOAD(over))
        usleep(300000);
    GC_set_on_collection_event(NULL);
    STORE(is_unlocked, true);
    pthread_mutex_unlock(&inheriting_mutex);
    join(locker);
}

static void idle_without(int call)
{
    process_forbid_call(call, SECCOMP_RET_KILL_PROCESS);
    setenv("RAMPGC_OPTIONS", "idle=50", true);
    burst();
    REQUIRE(pipe(ends) == 0);
    if (!fork())
        _Exit(usleep(500000) || write(ends[1], "!", 1) != 1);
    REQUIRE(in_read());
}

static const int calls_for_rousing[] = {SYS_getsockopt,    SYS_ioctl,  SYS_readlinkat,
                                        SYS_rt_sigpending, SYS_tgkill, SYS_getrusage};

TEST_LOOP(no_call_for_rousing_is_fatal_under_a_filter, COUNT_OF(calls_for_rousing))
{
    NEEDS_SLEEPS_SEEN();
    ck_assert_int_eq(process_status_of(idle_without, calls_for_rousing[_i]), 0);
}

static void *read_under_own_filter(void *unused)
{
    process_forbid_call(SYS_rt_sigpending, SECCOMP_RET_KILL_PROCESS);
    STORE(over, true);
    REQUIRE(in_read());
    return unused;
}

TEST(it_is_left_alone_while_any_thread_has_a_filter_of_its_own)
{
    NEEDS_SLEEPS_SEEN();
    setenv("RAMPGC_OPTIONS", "idle=50", true);
    GC_init();
    REQUIRE(pipe(ends) == 0);
    pthread_t other = start(read_under_own_filter, NULL);
    while (!LOAD(over))
        usleep(100);
    burst();
    REQUIRE(usleep(500000) == 0 && write(ends[1], "!", 1) == 1);
    join(other);
}

static void *read_terminal_and_exit(void *unused)
{
    (void)unused;
    burst();
    open_raw_terminal(2, 0);
    read_two_bytes_that_come_apart();
    _Exit(0);
}

static void leave_terminal_to_a_thread(int unused)
{
    (void)unused;
    GC_init();
    start(read_terminal_and_exit, NULL);
    pthread_exit(NULL);
}

TEST(a_terminal_is_known_for_one_after_the_first_thread_has_ended)
{
    NEEDS_SLEEPS_SEEN();
    setenv("RAMPGC_OPTIONS", "idle=50", true);
    ck_assert_int_eq(process_status_of(leave_terminal_to_a_thread, 0), 0);
}

static void burst_after_each_idle_cycle(void)
{
    for (int cycle = 0; cycle < 80; cycle++) {
        GC_word before = GC_get_gc_no();
        for (int piece = 0; piece < 6; piece++)
            make_garbage();
        while (GC_get_gc_no() == before)
            usleep(20000);
    }
}

/* Each resumed sleep lies inside the last, and the stack has room for some fifty. */
TEST(a_thread_that_sleeps_through_many_idle_cycles_keeps_within_a_small_stack)
{
    NEEDS_SLEEPS_SEEN();
    setenv("RAMPGC_OPTIONS", "idle=10,dirty=off", true);
    REQUIRE(GC_expand_hp(64 * MIB) && pipe(ends) == 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 192 * KIB);
    pthread_t other;
    REQUIRE(GC_pthread_create(&other, &attributes, poll_patiently, NULL) == 0);
    burst_after_each_idle_cycle();
    REQUIRE(write(ends[1], "!", 1) == 1);
    join(other);
}

/* On crowded cores, a whole burst may come while the bridge thread is getting ready to sleep. */
TEST(no_burst_is_missed_for_coming_just_after_an_idle_cycle)
{
    NEEDS_SLEEPS_SEEN();
    setenv("RAMPGC_OPTIONS", "idle=10,dirty=off", true);
    for (int child = 0; child < 6; child++) {
        if (fork())
            continue;
        REQUIRE(GC_expand_hp(64 * MIB) && pipe(ends) == 0);
        start(poll_patiently, NULL);
        burst_after_each_idle_cycle();
        _Exit(0);
    }
    for (int status; wait(&status) > 0;)
        ck_assert_int_eq(status, 0);
}
