/* The table of the runtimes' jobs, on made-up figures. */
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/bench/runtimes/figures.h"
#include "tools/rampgc/common/text.h"

static struct job_figures job = {.name = "shop"};

static void add_run(enum job_arm arm, double cpu_s, double wall_s, double rss_mib)
{
    series_add(&job.arms[arm].cpu_s, cpu_s);
    series_add(&job.arms[arm].wall_s, wall_s);
    series_add(&job.arms[arm].rss_mib, rss_mib);
}

/* Without the padding. */
static const char *printed(void)
{
    static struct text_stream stream;
    job_figures_print(text_start(&stream), &job, 1);
    char *text = text_finish(&stream);
    size_t kept = 0;
    for (const char *next = text; *next; next++)
        if (next[0] != ' ' || next[1] != ' ')
            text[kept++] = *next;
    text[kept] = '\0';
    return text;
}

TEST(cells_hold_medians_and_ours_their_ratios_to_libgcs)
{
    add_run(ON_LIBGC, 4, 3, 100);
    add_run(ON_LIBGC, 40, 1, 90);
    add_run(ON_LIBGC, 3, 2, 500);
    add_run(ON_OURS, 3, 1, 110);
    add_run(ON_OURS_UNTRACKED, 2, 2, 50);
    assert_has(printed(),
               "| shop | libgc | 4.00 | 2.00 | 100 | - |\n"
               "| | ours | 3.00 (0.75) | 1.00 (0.50) | 110 (1.10) | - |\n"
               "| | ours, `dirty=off` | 2.00 (0.50) | 2.00 (1.00) | 50.0 (0.50) | - |\n");
}

TEST(a_figure_is_marked_only_past_its_bound)
{
    add_run(ON_LIBGC, 4, 4, 40);
    add_run(ON_OURS, 4.4, 4, 56.1);
    add_run(ON_OURS_UNTRACKED, 4.41, 4, 56);
    const char *table = printed();
    assert_has(table, "| ours | 4.40 (1.10) | 4.00 (1.00) | **56.1 (1.40)** |");
    assert_has(table, "off` | **4.41 (1.10)** | 4.00 (1.00) | 56.0 (1.40) |");
}

TEST(wall_time_and_latency_have_no_bound)
{
    for (enum job_arm arm = 0; arm < JOB_ARM_COUNT; arm++) {
        add_run(arm, 1, 1 + arm, 10);
        series_add(&job.arms[arm].p99_ms, 10 + 20 * arm);
    }
    const char *table = printed();
    assert_has(table, "| 3.00 (3.00) | 10.0 (1.00) | 50.0 (5.00) |\n");
    ck_assert_ptr_null(strstr(table, "**"));
}
