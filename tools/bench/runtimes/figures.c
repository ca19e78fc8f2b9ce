#include "tools/bench/runtimes/figures.h"

#include "tools/bench/markdown_table.h"
#include "tools/bench/targets.h"

#include <math.h>

const char *const job_arm_names[] = {"libgc", "ours", "ours, `dirty=off`"};

static void add_cell(struct table *table, const struct series *series, const struct series *libgcs,
                     double bound)
{
    double median = series_median(series);
    const char *mark = median > bound ? "**" : "";
    if (series == libgcs || !series->count)
        table_cell(table, "%s", figure_rounded(median).text);
    else
        table_cell(table, "%s%s (%.2f)%s", mark, figure_rounded(median).text,
                   median / series_median(libgcs), mark);
}

static void add_row(struct table *table, const struct job_figures *job, enum job_arm arm)
{
    const struct arm_figures *own = &job->arms[arm];
    const struct arm_figures *libgcs = &job->arms[ON_LIBGC];
    table_cell(table, "%s", arm == ON_LIBGC ? job->name : "");
    table_cell(table, "%s", job_arm_names[arm]);
    add_cell(table, &own->cpu_s, &libgcs->cpu_s,
             MOST_CPU_SHARE_OF_DROP_IN * series_median(&libgcs->cpu_s));
    add_cell(table, &own->wall_s, &libgcs->wall_s, INFINITY);
    add_cell(table, &own->rss_mib, &libgcs->rss_mib,
             MOST_RSS_FACTOR * series_median(&libgcs->rss_mib) + RSS_SLACK_MIB);
    add_cell(table, &own->p99_ms, &libgcs->p99_ms, INFINITY);
}

void job_figures_print(FILE *out, const struct job_figures *jobs, size_t count)
{
    struct table table =
        table_start("job|library|CPU time, s|wall time, s|peak RSS, MiB|p99 latency, ms", 2);
    for (size_t i = 0; i < count; i++)
        for (enum job_arm arm = 0; arm < JOB_ARM_COUNT; arm++)
            add_row(&table, &jobs[i], arm);
    table_finish(out, NULL, &table);
    fprintf(out,
            "Ratios to libgc are in brackets. Bold misses a bound: CPU time over %g times\n"
            "libgc's, or peak RSS over %g times libgc's plus %d MiB.\n",
            MOST_CPU_SHARE_OF_DROP_IN, MOST_RSS_FACTOR, RSS_SLACK_MIB);
}
