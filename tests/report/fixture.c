#include "tests/report/fixture.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

static FILE *trace;
static long long now_us;

void trace_open(const char *name)
{
    trace = fopen(scratch_path(name), "we");
    ck_assert_ptr_nonnull(trace);
    fputs("# tracer: nop\n#\n", trace);
    now_us = 1000000;
}

void trace_close(void)
{
    ck_assert_int_eq(fclose(trace), 0);
}

void pass(double ms)
{
    now_us += llround(ms * 1000);
}

__attribute__((format(printf, 3, 4))) static void event(const struct actor *actor, int cpu,
                                                        const char *format, ...)
{
    if (actor)
        fprintf(trace, "<...>-%d (%5d)", actor->tid, actor->pid);
    else
        fputs("<idle>-0 (-----)", trace);
    fprintf(trace, " [%03d] d..2 %lld.%06lld: ", cpu, now_us / 1000000, now_us % 1000000);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(trace, format, arguments);
    va_end(arguments);
    fputc('\n', trace);
}

void set_mhz(int cpu, double mhz)
{
    event(NULL, cpu, "cpu_frequency: state=%.0f cpu_id=%d", mhz * 1000, cpu);
}

void set_limit(int cpu, double mhz)
{
    event(NULL, cpu, "cpu_frequency_limits: min=300000 max=%.0f cpu_id=%d", mhz * 1000, cpu);
}

void wake(const struct actor *actor)
{
    event(NULL, actor->cpu, "sched_waking: comm=%s pid=%d prio=120 target_cpu=%03d", actor->name,
          actor->tid, actor->cpu);
}

void switch_in(const struct actor *actor)
{
    event(NULL, actor->cpu,
          "sched_switch: prev_comm=swapper prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=%s "
          "next_pid=%d next_prio=120",
          actor->name, actor->tid);
}

void switch_out(const struct actor *actor, const char *state)
{
    event(actor, actor->cpu,
          "sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s ==> "
          "next_comm=swapper next_pid=0 next_prio=120",
          actor->name, actor->tid, state);
}

void begin(const struct actor *actor, const char *name)
{
    event(actor, actor->cpu, "tracing_mark_write: B|%d|%s", actor->pid, name);
}

void begin_cycle(const struct actor *actor, const char *name, int heap, int cycle)
{
    begin(actor, name);
    event(actor, actor->cpu, "tracing_mark_write: I|%d|rampgc.cycle heap=%d cycle=%d", actor->pid,
          heap, cycle);
}

void end(const struct actor *actor)
{
    event(actor, actor->cpu, "tracing_mark_write: E|%d", actor->pid);
}

void instant(const struct actor *actor, const char *text)
{
    event(actor, actor->cpu, "tracing_mark_write: I|%d|%s", actor->pid, text);
}

void span_for(const struct actor *actor, const char *name, double ms)
{
    begin(actor, name);
    pass(ms);
    end(actor);
}

void start_span(const struct actor *actor, const char *name)
{
    wake(actor);
    switch_in(actor);
    begin(actor, name);
}

void finish_span(const struct actor *actor)
{
    end(actor);
    switch_out(actor, "S");
}

void burst(const struct actor *actor, const char *name, double ms, double mhz)
{
    if (mhz > 0)
        set_mhz(actor->cpu, mhz);
    start_span(actor, name);
    pass(ms);
    finish_span(actor);
}

void write_pixel5_traces(int dedicated_cpu, int render_cpu)
{
    static const char name[] = "Explicit concurrent copying GC";
    static const double slow[][2] = {{27, 866}, {25, 941}, {20, 1094}};
    static const double fast[][2] = {{12, 2090}, {11, 2208}, {10, 2400}};

    /* 72 ms in 18 s is a duty cycle of 0.4%. */
    struct actor dedicated = {"HeapTaskDaemon", 21, 20, dedicated_cpu};
    trace_open("dedicated.txt");
    set_mhz(dedicated.cpu, slow[0][1]);
    for (int i = 0; i < 3; i++) {
        pass(6000 - slow[i][0]);
        burst(&dedicated, name, slow[i][0], slow[i][1]);
    }
    trace_close();

    struct actor render = {"RenderThread", 22, 20, render_cpu};
    trace_open("render.txt");
    set_mhz(render.cpu, fast[0][1]);
    for (int i = 0; i < 3; i++) {
        pass(5);
        burst(&render, "DrawFrame", 95 - fast[i][0], fast[i][1]);
        burst(&render, name, fast[i][0], fast[i][1]);
    }
    trace_close();
}

json_t *parse_output(struct command_result result)
{
    static json_t *kept;
    ck_assert_msg(result.status == 0, "status %d: %.3000s", result.status, result.err);
    json_error_t error;
    json_t *root = json_loads(result.out, JSON_REJECT_DUPLICATES, &error);
    ck_assert_msg(root, "not JSON: %s", error.text);
    if (!kept)
        kept = json_array();
    json_array_append_new(kept, root);
    return root;
}

json_t *at(json_t *root, const char *path)
{
    for (const char *step = path; *step; step += *step == '/') {
        size_t length = strcspn(step, "/");
        root = json_is_array(root) ? json_array_get(root, strtoul(step, NULL, 10))
                                   : json_object_getn(root, step, length);
        ck_assert_msg(root, "no %s", path);
        step += length;
    }
    return root;
}

double number_at(json_t *root, const char *path)
{
    ck_assert_msg(json_is_number(at(root, path)), "%s is no number", path);
    return json_number_value(at(root, path));
}

const char *string_at(json_t *root, const char *path)
{
    ck_assert_msg(json_is_string(at(root, path)), "%s is no string", path);
    return json_string_value(at(root, path));
}

void assert_numbers(json_t *root, const struct expected_number *expected)
{
    for (; expected->path; expected++) {
        double found = number_at(root, expected->path);
        ck_assert_msg(fabs(found - expected->value) < 0.5, "%s is %.0f, not %.0f", expected->path,
                      found, expected->value);
    }
}

bool has_warning(json_t *root, const char *part)
{
    json_t *warnings = at(root, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (strstr(json_string_value(json_array_get(warnings, i)), part))
            return true;
    return false;
}
