/* Spells out Perfetto's packets by field number, apart from the .proto that they check. */
#ifndef RAMPGC_TESTS_TRACE_WIRE_H
#define RAMPGC_TESTS_TRACE_WIRE_H

#include "tests/trace/fixture.h"

struct wire {
    size_t size;
    uint8_t bytes[2048];
};

static inline void put_number(struct wire *wire, uint64_t value)
{
    do {
        wire->bytes[wire->size++] = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);
    } while (value >>= 7);
}

static inline void put_bytes(struct wire *wire, const void *bytes, size_t size)
{
    memcpy(wire->bytes + wire->size, bytes, size);
    wire->size += size;
}

static inline struct wire number(int field, uint64_t value)
{
    struct wire wire = {0};
    put_number(&wire, field << 3);
    put_number(&wire, value);
    return wire;
}

static inline struct wire blob(int field, const void *bytes, size_t size)
{
    struct wire wire = {0};
    put_number(&wire, field << 3 | 2);
    put_number(&wire, size);
    put_bytes(&wire, bytes, size);
    return wire;
}

static inline struct wire string(int field, const char *text)
{
    return blob(field, text, strlen(text));
}

/* The parts end with an empty one. Field 0 gives them without a frame. */
static inline struct wire join(int field, const struct wire *parts)
{
    struct wire body = {0};
    for (size_t i = 0; parts[i].size; i++)
        put_bytes(&body, parts[i].bytes, parts[i].size);
    return field ? blob(field, body.bytes, body.size) : body;
}

#define MESSAGE(field, ...) join(field, (struct wire[]){__VA_ARGS__, {0}})

static inline const struct timeline *read_wire(struct wire trace)
{
    write_bytes("trace", trace.bytes, trace.size);
    return read_file("trace");
}

static inline struct wire print(int us, const char *text)
{
    return MESSAGE(2, number(1, US(us)), number(2, 7), MESSAGE(3, string(2, text)));
}

static inline struct wire switch_event(int us, int prev, int state, int next)
{
    return MESSAGE(2, number(1, US(us)),
                   MESSAGE(4, number(2, prev), number(4, state), number(6, next)));
}

static inline struct wire track_event(int sequence, uint64_t time, struct wire fields)
{
    return MESSAGE(1, number(10, sequence), number(8, time), MESSAGE(11, fields));
}

static inline struct wire sequence_start(int sequence, int tid, const char *name, int clock)
{
    return MESSAGE(1, number(10, sequence), number(13, 1), number(42, 1),
                   MESSAGE(59, number(58, clock), MESSAGE(11, number(11, 100 + tid))),
                   MESSAGE(12, MESSAGE(2, number(1, 1), string(2, name))),
                   MESSAGE(60, number(1, 100 + tid), MESSAGE(4, number(1, 5), number(2, tid))));
}

#endif
