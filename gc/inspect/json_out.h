/* Buffered JSON text to a descriptor. After the first error nothing more is written. */
#ifndef RAMPGC_GC_INSPECT_JSON_OUT_H
#define RAMPGC_GC_INSPECT_JSON_OUT_H

#include <stddef.h>
#include <stdint.h>

struct json_out {
    int fd;
    int error; /* a negative errno */
    size_t length;
    char buffer[64 * 1024];
};

void json_out_raw(struct json_out *out, const char *text);
void json_out_number(struct json_out *out, uint64_t number);

/* Quoted, in ASCII. A byte that is not part of valid UTF-8 becomes U+FFFD. */
void json_out_string(struct json_out *out, const char *text);

/* Returns the first error, or 0. */
int json_out_flush(struct json_out *out);

#endif
