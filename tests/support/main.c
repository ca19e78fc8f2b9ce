#include "tests/support/test.h"

#include <errno.h>
#include <rampgc/gc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool test_is_under_qemu_user;

/* Only there to end a hang: no test asserts on how long it takes. */
enum {
    TIMEOUT_SECONDS = 600
};

static Suite *suite;
static int *skipped; /* shared, because each test runs in a child */

void test_register(const char *file, const TTest *test, int repeats)
{
    static const char *current_file;
    static TCase *current;
    if (!suite)
        suite = suite_create(program_invocation_short_name);
    if (!current_file || strcmp(current_file, file) != 0) {
        static char names[64 * 1024];
        static char *name = names;
        int length = sprintf(name, "%.*s", (int)strcspn(basename(file), "."), basename(file));
        current = tcase_create(name);
        tcase_set_tags(current, name);
        name += length + 1;
        current_file = file;
        tcase_set_timeout(current, TIMEOUT_SECONDS);
        suite_add_tcase(suite, current);
    }
    tcase_add_loop_test(current, test, 0, repeats);
}

void test_report_skip(const char *test, const char *reason)
{
    printf("skipped %s: %s\n", test, reason);
    fflush(stdout);
    ++*skipped;
}

/* The libraries never print, and an assertion has no heap's on_fault to call. */
static void show_broken_invariant(int signal_number)
{
    if (strncmp(ramp_fault_message, "broken", strlen("broken")) == 0)
        dprintf(STDERR_FILENO, "%s\n", ramp_fault_message);
    raise(signal_number);
}

/* The arguments name the files to run, as in `gc minor_test major_test`. With none, all run. */
int main(int argc, char **argv)
{
    char files[4096] = "";
    for (int i = 1; i < argc; i++) {
        if (!suite_tcase(suite, argv[i])) {
            fprintf(stderr, "%s has no file of tests named '%s'\n", argv[0], argv[i]);
            return EXIT_FAILURE;
        }
        snprintf(strchr(files, '\0'), sizeof files - strlen(files), "%s ", argv[i]);
    }
    sigaction(
        SIGABRT,
        &(struct sigaction){.sa_handler = show_broken_invariant, .sa_flags = (int)SA_RESETHAND},
        NULL);
    skipped =
        mmap(NULL, sizeof *skipped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (skipped == MAP_FAILED)
        return EXIT_FAILURE;
    unsetenv("RAMPGC_OPTIONS");
    SRunner *runner = srunner_create(suite);
    srunner_run_tagged(runner, NULL, NULL, *files ? files : NULL, NULL, CK_ENV);
    int run = srunner_ntests_run(runner);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    printf("%s: %d passed, %d failed, %d skipped\n", program_invocation_short_name,
           run - failed - *skipped, failed, *skipped);
    return failed || !run ? EXIT_FAILURE : EXIT_SUCCESS;
}
