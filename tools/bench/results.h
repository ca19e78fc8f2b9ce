/* What was measured, held as the JSON of results.json. An outcome is one of its "cases", and a row
 * one of an outcome's "peers". A row has a series, {least, median, most, runs}, for each figure. */
#ifndef RAMPGC_TOOLS_BENCH_RESULTS_H
#define RAMPGC_TOOLS_BENCH_RESULTS_H

#include <jansson.h>
#include <stdbool.h>

/* NAN adds nothing. */
void figure_add(json_t *row, const char *figure, double value);

/* What was not measured is NAN, 0 runs, "" or NULL, and any of these takes NULL in turn. */
double statistic_of(const json_t *row, const char *figure, const char *statistic);
double median_of(const json_t *row, const char *figure);
size_t runs_of(const json_t *row, const char *figure);
const char *text_of_key(const json_t *object, const char *key);
json_t *outcome_of(const json_t *results, const char *label);
json_t *row_of(const json_t *outcome, const char *peer);

/* The row with the lowest figure, among the peers that don't run on rampgc. */
const json_t *outcome_strongest(const json_t *outcome, const char *figure);
double outcome_live_mib(const json_t *outcome);
/* Whether the peers were timed side by side in it. */
bool outcome_compares(const json_t *outcome);

/* Of the list under `key`. `break` does not leave the loop. */
json_t *item_at(const json_t *object, const char *key, size_t index);
#define EACH_OF(name, object, key)                                           \
    for (size_t name##_at = 0; item_at(object, key, name##_at); name##_at++) \
        for (json_t * (name) = item_at(object, key, name##_at); (name); (name) = NULL)

#endif
