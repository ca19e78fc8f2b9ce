/* CPU numbers, thread IDs and clocks are each machine's own, so one is read: the host, unless it
 * has no events. Until that shows, the first guest's packets are kept aside. */
#include "tools/rampgc/trace/perfetto.h"

static bool has_events(const Pf__Packet *packet)
{
    return packet->ftrace_events || packet->track_event;
}

bool perfetto_is_of_chosen_machine(struct perfetto_reader *reader, const Pf__Packet *packet,
                                   struct text frame)
{
    struct machine_choice *choice = &reader->machines;
    if (packet->machine_id == choice->chosen) {
        choice->is_settled = choice->is_settled || has_events(packet);
        return true;
    }
    if (!choice->guest && !choice->is_settled)
        choice->guest = packet->machine_id;
    if (choice->is_settled || packet->machine_id != choice->guest) {
        choice->left_some_out |= has_events(packet);
        return false;
    }
    choice->guest_has_events |= has_events(packet);
    if (!choice->kept)
        choice->kept = tmpfile();
    if (!choice->kept || fwrite(frame.start, 1, frame.length, choice->kept) != frame.length)
        reading_fail_to_spool(reader->builder);
    return false;
}

struct kept_stream {
    struct stream stream;
    FILE *file;
};

static size_t fill_from_kept(struct stream *stream, char *into, size_t room)
{
    return fread(into, 1, room, ((struct kept_stream *)stream)->file);
}

void perfetto_settle_machine(struct perfetto_reader *reader, struct reading *reading,
                             stream_reader *read_packets)
{
    struct machine_choice *choice = &reader->machines;
    if (choice->is_settled) {
        choice->left_some_out |= choice->guest_has_events;
    } else if (choice->kept && choice->guest_has_events) {
        choice->chosen = choice->guest;
        choice->is_settled = true;
        if (fseek(choice->kept, 0, SEEK_SET) != 0)
            reading_fail_to_spool(reader->builder);
        struct kept_stream kept = {{.reading = reading, .fill = fill_from_kept}, choice->kept};
        stream_run(&kept.stream, read_packets, reader);
    }
    if (choice->kept)
        fclose(choice->kept);
    if (choice->left_some_out)
        builder_warn(reader->builder,
                     "the trace is of several machines, and only %s was read; record another by "
                     "itself to see it",
                     choice->chosen ? "the first guest" : "the host");
}
