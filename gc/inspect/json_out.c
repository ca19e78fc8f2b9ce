#include "gc/inspect/json_out.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define REPLACEMENT_CHARACTER 0xfffd

int json_out_flush(struct json_out *out)
{
    for (size_t done = 0; done < out->length && !out->error;) {
        ssize_t written = write(out->fd, out->buffer + done, out->length - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            out->error = written ? -errno : -EIO;
    }
    out->length = 0;
    return out->error;
}

static void put(struct json_out *out, char byte)
{
    if (out->length == sizeof out->buffer)
        json_out_flush(out);
    out->buffer[out->length++] = byte;
}

void json_out_raw(struct json_out *out, const char *text)
{
    for (; *text; text++)
        put(out, *text);
}

/* A snapshot is nearly all numbers, and printf would take most of its time. */
void json_out_number(struct json_out *out, uint64_t number)
{
    char digits[20];
    size_t count = 0;
    do
        digits[count++] = (char)('0' + number % 10);
    while (number /= 10);
    while (count)
        put(out, digits[--count]);
}

/* libc's decoders follow the program's locale, which need not be UTF-8. */
static uint32_t next_code_point(const unsigned char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    unsigned lead = *(*text)++;
    if (lead < 0x80)
        return lead;
    if (lead < 0xc0 || lead >= 0xf8)
        return REPLACEMENT_CHARACTER;
    int following = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    uint32_t code = lead & (0x3fu >> following);
    for (int index = 0; index < following; index++) {
        if (((*text)[index] & 0xc0) != 0x80)
            return REPLACEMENT_CHARACTER;
        code = code << 6 | ((*text)[index] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < least[following] || code > 0x10ffff || surrogate)
        return REPLACEMENT_CHARACTER;
    *text += following;
    return code;
}

static void put_escape(struct json_out *out, uint32_t unit)
{
    char escape[8];
    snprintf(escape, sizeof escape, "\\u%04x", unit & 0xffff);
    json_out_raw(out, escape);
}

void json_out_string(struct json_out *out, const char *text)
{
    put(out, '"');
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        uint32_t code = next_code_point(&next);
        if (code > 0xffff) {
            put_escape(out, 0xd800 + ((code - 0x10000) >> 10));
            put_escape(out, 0xdc00 + (code & 0x3ff));
        } else if (code < ' ' || code > '~' || code == '"' || code == '\\') {
            put_escape(out, code);
        } else {
            put(out, (char)code);
        }
    }
    put(out, '"');
}
