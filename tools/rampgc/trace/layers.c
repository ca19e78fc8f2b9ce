#include "tools/rampgc/trace/layers.h"

#include <errno.h>
#include <iconv.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define ZLIB_OR_GZIP (MAX_WBITS + 32)

struct layer {
    struct stream stream;
    struct stream *source;
    bool finished;
    union {
        z_stream zlib;
        struct {
            ZSTD_DStream *zstd;
            bool inside_frame;
        };
        iconv_t converter;
        size_t returns;
    };
};

static void finish(struct layer *layer, bool intact)
{
    layer->finished = true;
    layer->stream.reading->cut_short |= !intact;
}

/* gzip files can be joined, and Android Studio joins atrace's dumps, each with its banner. */
static bool has_next_member(struct stream *source)
{
    struct text next = stream_peek(source, 64);
    if (text_starts(next, GZIP_MAGIC))
        return true;
    struct text rest = {next.start, next.length < 64 ? next.length : 64};
    if (!text_take_through(&rest, "TRACE:\n", NULL))
        return false;
    stream_skip(source, (size_t)(rest.start - next.start));
    return true;
}

static size_t fill_inflated(struct stream *stream, char *into, size_t room)
{
    struct layer *layer = (struct layer *)stream;
    z_stream *zlib = &layer->zlib;
    zlib->next_out = (Bytef *)into;
    zlib->avail_out = (uInt)room;
    while (!layer->finished && zlib->avail_out) {
        struct text input = stream_peek(layer->source, 1);
        zlib->next_in = (const Bytef *)input.start;
        zlib->avail_in = (uInt)input.length;
        int status = inflate(zlib, Z_NO_FLUSH);
        stream_skip(layer->source, input.length - zlib->avail_in);
        if (status == Z_STREAM_END && has_next_member(layer->source))
            inflateReset(zlib);
        else if (status != Z_OK)
            finish(layer, status == Z_STREAM_END);
    }
    reading_count_expanded(stream->reading, room - zlib->avail_out);
    return room - zlib->avail_out;
}

bool unwrap_deflate(struct stream *source, stream_reader *reader, void *context)
{
    struct layer layer = {{.reading = source->reading, .fill = fill_inflated}, .source = source};
    if (inflateInit2(&layer.zlib, ZLIB_OR_GZIP) != Z_OK) {
        builder_out_of_memory(source->reading->builder);
        return false;
    }
    bool found = stream_run(&layer.stream, reader, context);
    inflateEnd(&layer.zlib);
    return found;
}

static size_t fill_zstd(struct stream *stream, char *into, size_t room)
{
    struct layer *layer = (struct layer *)stream;
    ZSTD_outBuffer output = {into, room, 0};
    while (!layer->finished && !output.pos) {
        struct text bytes = stream_peek(layer->source, 1);
        ZSTD_inBuffer input = {bytes.start, bytes.length, 0};
        size_t status = ZSTD_decompressStream(layer->zstd, &output, &input);
        stream_skip(layer->source, input.pos);
        if (ZSTD_isError(status))
            finish(layer, false);
        else if (!bytes.length && !output.pos)
            finish(layer, !layer->inside_frame);
        layer->inside_frame = status != 0;
    }
    reading_count_expanded(stream->reading, output.pos);
    return output.pos;
}

bool unwrap_zstd(struct stream *source, stream_reader *reader, void *context)
{
    struct layer layer = {{.reading = source->reading, .fill = fill_zstd}, .source = source};
    layer.zstd = ZSTD_createDStream();
    if (!layer.zstd) {
        builder_out_of_memory(source->reading->builder);
        return false;
    }
    bool found = stream_run(&layer.stream, reader, context);
    ZSTD_freeDStream(layer.zstd);
    return found;
}

static size_t fill_utf8(struct stream *stream, char *into, size_t room)
{
    struct layer *layer = (struct layer *)stream;
    size_t left = room;
    while (!layer->finished && left == room) {
        struct text bytes = stream_peek(layer->source, 4);
        char *input = (char *)bytes.start;
        size_t input_left = bytes.length;
        iconv(layer->converter, &input, &input_left, &into, &left);
        stream_skip(layer->source, bytes.length - input_left);
        if (input_left == bytes.length)
            finish(layer, bytes.length == 0);
    }
    return room - left;
}

bool unwrap_utf16(struct stream *source, stream_reader *reader, void *context)
{
    struct layer layer = {{.reading = source->reading, .fill = fill_utf8}, .source = source};
    layer.converter = iconv_open("UTF-8", "UTF-16");
    if (layer.converter == (iconv_t)-1) {
        builder_fail(source->reading->builder, "cannot decode UTF-16 (%s); save it as UTF-8",
                     strerror(errno));
        return false;
    }
    bool found = stream_run(&layer.stream, reader, context);
    iconv_close(layer.converter);
    return found;
}

static size_t fill_without_returns(struct stream *stream, char *into, size_t room)
{
    struct layer *layer = (struct layer *)stream;
    size_t made = 0;
    for (; made < room; made++) {
        struct text bytes = stream_peek(layer->source, layer->returns + 1);
        if (!bytes.length)
            break;
        bool added = bytes.length > layer->returns && bytes.start[layer->returns] == '\n';
        size_t skipped = added ? layer->returns : 0;
        into[made] = bytes.start[skipped];
        stream_skip(layer->source, skipped + 1);
    }
    return made;
}

bool unwrap_terminal(struct stream *source, size_t returns, stream_reader *reader, void *context)
{
    struct layer layer = {{.reading = source->reading, .fill = fill_without_returns},
                          .source = source,
                          .returns = returns};
    return stream_run(&layer.stream, reader, context);
}
