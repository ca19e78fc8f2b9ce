#include "tools/bench/results.h"

#include "tools/bench/peers.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/sample.h"

#include <math.h>
#include <string.h>

void figure_add(json_t *row, const char *figure, double value)
{
    if (!isfinite(value))
        return;
    json_t *earlier = json_object_get(json_object_get(row, figure), "runs");
    json_t *runs = earlier ? json_incref(earlier) : json_array();
    json_array_append_new(runs, json_real(value));
    struct sample sample = {0};
    for (size_t i = 0; i < json_array_size(runs); i++)
        sample_add(&sample, json_number_value(json_array_get(runs, i)));
    json_object_set_new(
        row, figure,
        must(json_pack("{sf sf sf so}", "least", sample_quantile(sample, 0), "median",
                       sample_median(sample), "most", sample_quantile(sample, 1), "runs", runs)));
    free(sample.sorted);
}

double statistic_of(const json_t *row, const char *figure, const char *statistic)
{
    const json_t *value = json_object_get(json_object_get(row, figure), statistic);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double median_of(const json_t *row, const char *figure)
{
    return statistic_of(row, figure, "median");
}

size_t runs_of(const json_t *row, const char *figure)
{
    return json_array_size(json_object_get(json_object_get(row, figure), "runs"));
}

const char *text_of_key(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *item_at(const json_t *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}

json_t *outcome_of(const json_t *results, const char *label)
{
    EACH_OF (outcome, results, "cases")
        if (strcmp(text_of_key(outcome, "label"), label) == 0)
            return outcome;
    return NULL;
}

json_t *row_of(const json_t *outcome, const char *peer)
{
    EACH_OF (row, outcome, "peers")
        if (strcmp(text_of_key(row, "name"), peer) == 0)
            return row;
    return NULL;
}

const json_t *outcome_strongest(const json_t *outcome, const char *figure)
{
    const json_t *strongest = NULL;
    EACH_OF (row, outcome, "peers")
        if (!peer_is_ours(text_of_key(row, "name")) &&
            median_of(row, figure) < (strongest ? median_of(strongest, figure) : INFINITY))
            strongest = row;
    return strongest;
}

double outcome_live_mib(const json_t *outcome)
{
    return json_number_value(json_object_get(outcome, "live_bytes")) / MIB;
}

bool outcome_compares(const json_t *outcome)
{
    return runs_of(outcome, "noise_floor_ms") > 0;
}
