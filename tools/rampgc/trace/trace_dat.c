/* Events are printed from their fields, because a file's own print formats differ by kernel. */
#include "tools/rampgc/trace/trace_dat.h"

#include "tools/rampgc/trace/text.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <trace-cmd.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000
#define COMM_BYTES 16
#define MAX_FIELDS 5
#define PAGE_SIZE_OFFSET 14

/* Debian's build exports it, though the header leaves it out. */
const char *tracecmd_get_trace_clock(struct tracecmd_input *handle) __attribute__((weak));

/* Each "%" takes the next field. */
static const struct layout {
    const char *system;
    const char *name;
    const char *text;
    const char *fields[MAX_FIELDS];
} layouts[] = {
    {"sched",
     "sched_switch",
     "sched_switch: prev_comm=% prev_pid=% prev_prio=0 prev_state=% ==> next_comm=% next_pid=% "
     "next_prio=0",
     {"prev_comm", "prev_pid", "prev_state", "next_comm", "next_pid"}},
    {"sched", "sched_waking", "sched_waking: comm= pid=% prio=0", {"pid"}},
    {"sched", "sched_wakeup", "sched_wakeup: comm= pid=% prio=0", {"pid"}},
    {"sched", "sched_wakeup_new", "sched_wakeup_new: comm= pid=% prio=0", {"pid"}},
    {"power", "cpu_frequency", "cpu_frequency: state=% cpu_id=%", {"state", "cpu_id"}},
    {"power",
     "cpu_frequency_limits",
     "cpu_frequency_limits: min=% max=% cpu_id=%",
     {"min_freq", "max_freq", "cpu_id"}},
    {"ftrace", "print", "tracing_mark_write: %", {"buf"}},
};

#define LAYOUTS (sizeof layouts / sizeof *layouts)
#define MARKER_LAYOUT (LAYOUTS - 1)

struct kind {
    struct tep_event *event; /* NULL if the file doesn't describe it */
    struct tep_format_field *fields[MAX_FIELDS];
    struct tracecmd_input *buffer; /* the first that had one */
};

struct printer {
    FILE *out;
    struct tep_handle *tep;
    struct kind kinds[LAYOUTS];
};

static struct kind find_kind(struct tep_handle *tep, const struct layout *layout)
{
    struct kind kind = {.event = tep_find_event_by_name(tep, layout->system, layout->name)};
    for (size_t i = 0; kind.event && i < MAX_FIELDS && layout->fields[i]; i++) {
        kind.fields[i] = tep_find_field(kind.event, layout->fields[i]);
        if (!kind.fields[i])
            kind.event = NULL;
    }
    return kind;
}

static void print_string(FILE *out, const char *bytes, size_t room)
{
    struct text text = {bytes, strnlen(bytes, room)};
    for (size_t i = 0; i < text.length; i++)
        putc_unlocked(text.start[i] == '\n' ? ' ' : text.start[i], out);
}

/* A field that lies outside the record is left empty, which makes the line malformed. */
static void print_field(FILE *out, struct tep_format_field *field, const struct tep_record *record)
{
    const char *bytes = record->data;
    int offset = field->offset;
    int size = field->size ? field->size : record->size - offset;
    unsigned long long number;
    if (offset < 0 || size < 0 || size > record->size - offset)
        return;
    if (field->flags & TEP_FIELD_IS_DYNAMIC && tep_read_number_field(field, bytes, &number) == 0) {
        offset =
            (int)(number & 0xffff) + (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0);
        if (offset < record->size)
            print_string(out, bytes + offset, (size_t)(record->size - offset));
    } else if (field->flags & TEP_FIELD_IS_ARRAY || !field->size) {
        print_string(out, bytes + offset, (size_t)size);
    } else if (tep_read_number_field(field, bytes, &number) == 0) {
        fprintf(out, "%llu", number);
    }
}

static void print_fields(struct printer *printer, struct tracecmd_input *buffer,
                         struct tep_record *record)
{
    int type = tep_data_type(printer->tep, record);
    for (size_t i = 0; i < LAYOUTS; i++) {
        struct kind *kind = &printer->kinds[i];
        if (!kind->event || kind->event->id != type)
            continue;
        /* Two buffers that record one kernel event hold the same events. */
        kind->buffer = kind->buffer ? kind->buffer : buffer;
        if (kind->buffer != buffer && i != MARKER_LAYOUT)
            return;
        size_t field = 0;
        for (const char *at = layouts[i].text; *at; at++) {
            if (*at == '%')
                print_field(printer->out, kind->fields[field++], record);
            else
                putc_unlocked(*at, printer->out);
        }
        return;
    }
}

/* Every event gets a line, since even one that is of no use shows that its CPU was seen. */
static int print_record(struct tracecmd_input *buffer, struct tep_record *record, int cpu,
                        void *context)
{
    struct printer *printer = context;
    FILE *out = printer->out;
    if (record->missed_events > 0)
        fprintf(out, "CPU:%d [LOST %lld EVENTS]\n", cpu, record->missed_events);
    else if (record->missed_events)
        fprintf(out, "CPU:%d [LOST EVENTS]\n", cpu);
    int tid = tep_data_pid(printer->tep, record);
    print_string(out, tep_data_comm_from_pid(printer->tep, tid), COMM_BYTES - 1);
    fprintf(out, "-%d [%03d] %llu.%09llu: ", tid, cpu, record->ts / NS_PER_SECOND,
            record->ts % NS_PER_SECOND);
    print_fields(printer, buffer, record);
    putc_unlocked('\n', out);
    return 0;
}

static bool counts_ticks(struct tracecmd_input *file)
{
    const char *clock = tracecmd_get_trace_clock ? tracecmd_get_trace_clock(file) : NULL;
    return clock && (strcmp(clock, "counter") == 0 || strcmp(clock, "x86-tsc") == 0 ||
                     strcmp(clock, "uptime") == 0 || strcmp(clock, "ppc-tb") == 0);
}

/* Where this machine's pages are larger than the trace's, the library maps the wrong parts of the
 * file and says nothing. If it can map no file at all, it reads instead. */
static bool forbid_mapping_files(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[3])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MAP_ANONYMOUS, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENODEV),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/* The library has no public call for it. */
static unsigned long long page_size_of(int descriptor, struct tep_handle *tep)
{
    uint32_t size = 0;
    ssize_t count = pread(descriptor, &size, sizeof size, PAGE_SIZE_OFFSET);
    return count == sizeof size ? tep_read_number(tep, &size, sizeof size) : 0;
}

enum trace_dat_status trace_dat_print(int descriptor, FILE *out)
{
    bool may_map = !forbid_mapping_files();
    struct tracecmd_input *file = tracecmd_open_fd(descriptor, TRACECMD_FL_LOAD_NO_PLUGINS);
    if (!file)
        return TRACE_DAT_UNREADABLE;
    if (counts_ticks(file))
        return TRACE_DAT_TICKS;
    struct printer printer = {.out = out, .tep = tracecmd_get_tep(file)};
    if (may_map && page_size_of(descriptor, printer.tep) < (unsigned)getpagesize())
        return TRACE_DAT_SMALL_PAGES;
    for (size_t i = 0; i < LAYOUTS; i++)
        printer.kinds[i] = find_kind(printer.tep, &layouts[i]);

    fputs("# tracer: nop\n", out);
    bool is_whole = tracecmd_iterate_events(file, NULL, 0, print_record, &printer) >= 0;
    for (int i = 0; i < tracecmd_buffer_instances(file); i++) {
        struct tracecmd_input *buffer = tracecmd_buffer_instance_handle(file, i);
        is_whole &= buffer && tracecmd_iterate_events(buffer, NULL, 0, print_record, &printer) >= 0;
    }
    return is_whole ? TRACE_DAT_READ : TRACE_DAT_UNREADABLE;
}
