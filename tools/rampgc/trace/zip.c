/* Zip files, read front to back so that a pipe works too. */
#include "tools/rampgc/trace/layers.h"

#include <archive.h>
#include <archive_entry.h>

struct zip_member {
    struct stream stream;
    struct archive *archive;
};

static la_ssize_t feed_archive(struct archive *archive, void *source, const void **bytes)
{
    (void)archive;
    struct text input = stream_peek(source, 1);
    stream_skip(source, input.length);
    *bytes = input.start;
    return (la_ssize_t)input.length;
}

static size_t fill_member(struct stream *stream, char *into, size_t room)
{
    la_ssize_t made = archive_read_data(((struct zip_member *)stream)->archive, into, room);
    if (made < 0) {
        stream->reading->cut_short = true;
        return 0;
    }
    reading_count_expanded(stream->reading, (size_t)made);
    return (size_t)made;
}

struct member_visit {
    stream_reader *reader;
    bool found_earlier;
};

/* libarchive would skip the rest by inflating it too, but outside our limits on size. */
static bool visit_member(struct stream *stream, void *context)
{
    const struct member_visit *visit = context;
    bool found = visit->reader(stream, NULL);
    if (!found || !visit->found_earlier) {
        while (stream_peek(stream, 1).length)
            stream_skip(stream, stream->unread.length);
    }
    return found;
}

static bool read_members(struct reading *reading, struct archive *archive, stream_reader *reader,
                         stream_reader *is_trace)
{
    bool found = false;
    struct archive_entry *entry;
    while (!builder_failed(reading->builder)) {
        /* A name that the locale can't spell is only a warning. */
        int status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            reading->cut_short |= !found && status != ARCHIVE_EOF;
            break;
        }
        if (!found && archive_entry_is_encrypted(entry))
            builder_fail(reading->builder, "the zip file is encrypted; unpack it first");

        struct zip_member member = {{.reading = reading, .fill = fill_member}, archive};
        struct member_visit visit = {found ? is_trace : reader, found};
        bool was_cut = reading->cut_short;
        bool holds_trace = stream_run(&member.stream, visit_member, &visit);
        if (found)
            reading->cut_short = was_cut;
        if (found && holds_trace) {
            builder_warn(reading->builder,
                         "the zip file seems to hold more than one trace, and only the "
                         "first was read; unpack it to read another");
            break;
        }
        found |= holds_trace;
    }
    return found;
}

bool unwrap_zip(struct stream *source, stream_reader *reader, stream_reader *is_trace)
{
    struct archive *archive = archive_read_new();
    if (!archive) {
        builder_out_of_memory(source->reading->builder);
        return false;
    }
    bool found = false;
    archive_read_support_format_zip_streamable(archive);
    if (archive_read_open(archive, source, NULL, feed_archive, NULL) == ARCHIVE_OK)
        found = read_members(source->reading, archive, reader, is_trace);
    else
        source->reading->cut_short = true;
    archive_read_free(archive);
    return found;
}
