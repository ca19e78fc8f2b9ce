/* A libFuzzer target. The input is a census, and its last line is also tried as a gate. */
#include "tools/rampgc/census/gate.h"
#include "tools/rampgc/census/show.h"
#include "tools/rampgc/common/memory.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void show(const struct census_summary *summary)
{
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    census_print(out, summary);
    census_print_comparison(out, summary, summary);
    json_decref(census_to_json(summary));
    fclose(out);
    if (memchr(text, '\033', size))
        abort();
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct census_reader reader = {.file = must(fmemopen((void *)data, size, "r"))};
    struct census_summary summary;
    if (census_summarize(&reader, "input", &summary))
        show(&summary);

    char *text = must(strndup((const char *)data, size));
    const char *line_end = strrchr(text, '\n');
    struct gate gate;
    if (gate_parse(line_end ? line_end + 1 : text, &gate))
        gate_check(&gate, &summary);
    free(text);
    census_summary_free(&summary);
    fclose(reader.file);
    return 0;
}
