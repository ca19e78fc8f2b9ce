/* Version 6 of trace-cmd's file, for a little-endian machine of 64 bits with this one's pages. */
#include "tests/trace/sample.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PAGE_BYTES ((size_t)getpagesize())
#define MAX_PAGE_BYTES 65536
#define PAGE_HEADER_BYTES 16
#define MISSED_EVENTS (UINT64_C(1) << 31)
#define OPTION_HAS_CLOCK 4
#define MAX_DELTA_NS (1 << 27)

#define FIELD(declaration, offset, size) \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define FORMAT(name, id, fields)                                                       \
    "name: " name "\nID: " #id "\nformat:\n" FIELD("unsigned short common_type", 0, 2) \
        FIELD("int common_pid", 4, 4) "\n" fields "\nprint fmt: \"%d\", REC->common_pid\n"

static const char page_format[] = FIELD(" u64 timestamp", 0, 8) FIELD(" local_t commit", 8, 8)
    FIELD(" int overwrite", 8, 1) FIELD(" char data", 16, 4080);
static const char print_format[] =
    FORMAT("print", 5, FIELD("unsigned long ip", 8, 8) FIELD("char buf[]", 16, 0));
static const char switch_format[] =
    FORMAT("sched_switch", 20,
           FIELD("char prev_comm[16]", 8, 16) FIELD("pid_t prev_pid", 24, 4)
               FIELD("long prev_state", 32, 8) FIELD("char next_comm[16]", 40, 16)
                   FIELD("pid_t next_pid", 56, 4));
static const char waking_format[] = FORMAT("sched_waking", 21, FIELD("pid_t pid", 8, 4));
static const char frequency_format[] =
    FORMAT("cpu_frequency", 22, FIELD("u32 state", 8, 4) FIELD("u32 cpu_id", 12, 4));

struct record {
    uint16_t type;
    int32_t tid;
    union {
        struct {
            char prev_comm[16];
            int32_t prev_tid;
            int64_t prev_state;
            char next_comm[16];
            int32_t next_tid;
        };
        int32_t woken_tid;
        uint32_t frequency[2];
        struct {
            uint64_t address;
            char marker[80];
        };
    };
};

struct cpu_pages {
    FILE *out;
    char *bytes;
    size_t size;
    int64_t last_ns;
    struct {
        uint64_t time_ns;
        uint64_t used;
        char data[MAX_PAGE_BYTES - PAGE_HEADER_BYTES];
    } page;
};

static void flush_page(struct cpu_pages *cpu, bool after_loss)
{
    if (!cpu->page.used)
        return;
    cpu->page.used |= after_loss ? MISSED_EVENTS : 0;
    fwrite(&cpu->page, PAGE_BYTES, 1, cpu->out);
    memset(&cpu->page, 0, sizeof cpu->page);
}

/* Returns its size. */
static size_t fill_record(struct record *record, const struct machine *machine,
                          const struct happening *event)
{
    memset(record, 0, sizeof *record);
    record->tid = event->tid;
    switch (event->kind) {
    case HAPPENING_SWITCH:
        record->type = 20;
        snprintf(record->prev_comm, 16, "%s", machine_thread_name(machine, event->tid));
        snprintf(record->next_comm, 16, "%s", machine_thread_name(machine, event->other_tid));
        record->prev_tid = event->tid;
        record->prev_state = event->preempted ? 256 : 1;
        record->next_tid = event->other_tid;
        return 60;
    case HAPPENING_WAKEUP:
        record->type = 21;
        record->woken_tid = event->other_tid;
        return 12;
    case HAPPENING_FREQUENCY:
        record->type = 22;
        record->frequency[0] = event->khz;
        record->frequency[1] = event->cpu;
        return 16;
    default:
        record->type = 5;
        snprintf(record->marker, sizeof record->marker,
                 event->kind == HAPPENING_BEGIN ? "B|%d|%s\n" : "E|%d\n", machine_pid(event->tid),
                 machine->span_names[event->kind == HAPPENING_BEGIN ? event->name : 0]);
        return 16 + (strlen(record->marker) + 4) / 4 * 4;
    }
}

static size_t add_record(struct cpu_pages *cpu, const struct machine *machine,
                         const struct happening *event, bool after_loss)
{
    struct record record;
    size_t size = fill_record(&record, machine, event);
    if (cpu->page.used + 4 + size > PAGE_BYTES - PAGE_HEADER_BYTES ||
        event->time_ns - cpu->last_ns >= MAX_DELTA_NS)
        flush_page(cpu, after_loss);
    if (!cpu->page.used)
        cpu->page.time_ns = cpu->last_ns = event->time_ns;
    uint32_t head = size / 4 | (uint32_t)(event->time_ns - cpu->last_ns) << 5;
    memcpy(cpu->page.data + cpu->page.used, &head, 4);
    memcpy(cpu->page.data + cpu->page.used + 4, &record, size);
    cpu->page.used += 4 + size;
    cpu->last_ns = event->time_ns;
    return 4 + size;
}

static void put_number(FILE *out, uint64_t number, size_t size)
{
    fwrite(&number, size, 1, out);
}

static void put_word(FILE *out, const char *word)
{
    fwrite(word, strlen(word) + 1, 1, out);
}

static void put_sized(FILE *out, const char *text)
{
    put_number(out, strlen(text), 8);
    fputs(text, out);
}

static void put_header(FILE *out)
{
    put_word(out, "\x17\x08\x44tracing6");
    put_number(out, 8 << 8, 2);
    put_number(out, PAGE_BYTES, 4);
    put_word(out, "header_page");
    put_sized(out, page_format);
    put_word(out, "header_event");
    put_sized(out, "\n");
    put_number(out, 1, 4);
    put_sized(out, print_format);
    put_number(out, 2, 4);
    put_word(out, "sched");
    put_number(out, 2, 4);
    put_sized(out, switch_format);
    put_sized(out, waking_format);
    put_word(out, "power");
    put_number(out, 1, 4);
    put_sized(out, frequency_format);
    put_number(out, 0, 8); /* no symbols, and no printk formats */
    put_sized(out, "1 init\n");
    put_number(out, MACHINE_CPUS, 4);
    put_word(out, "options  ");
    put_number(out, OPTION_HAS_CLOCK, 6);
    put_number(out, 0, 2);
    put_word(out, "flyrecord");
}

void sample_write_trace_dat(FILE *out, struct machine *machine, size_t bytes, int lossy_cpu)
{
    static struct cpu_pages cpus[MACHINE_CPUS];
    memset(cpus, 0, sizeof cpus);
    for (int i = 0; i < MACHINE_CPUS; i++)
        cpus[i].out = open_memstream(&cpus[i].bytes, &cpus[i].size);
    for (size_t written = 0; written < bytes;) {
        struct happening event = machine_step(machine);
        written += add_record(&cpus[event.cpu], machine, &event, (int)event.cpu == lossy_cpu);
    }

    put_header(out);
    uint64_t offset = PAGE_BYTES;
    for (int i = 0; i < MACHINE_CPUS; i++) {
        flush_page(&cpus[i], i == lossy_cpu);
        fclose(cpus[i].out);
        put_number(out, offset, 8);
        put_number(out, cpus[i].size, 8);
        offset += cpus[i].size;
    }
    put_sized(out, "[mono_raw]\n");
    while ((size_t)ftell(out) < PAGE_BYTES)
        fputc(0, out);
    for (int i = 0; i < MACHINE_CPUS; i++) {
        fwrite(cpus[i].bytes, 1, cpus[i].size, out);
        free(cpus[i].bytes);
    }
}
