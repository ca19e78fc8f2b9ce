#include "tools/rampgc/record/places.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "tools/rampgc/record/code/instructions.h"

enum {
    /* A real runtime has under a hundred. */
    MOST_POINTS = 4096,
};

bool places_open(struct places *places, int descriptor)
{
    if (!binary_open(&places->binary, descriptor))
        return false;
    go_table_read(&places->go, &places->binary);
    return true;
}

void places_close(struct places *places)
{
    binary_close(&places->binary);
}

/* Functions */

static void find_by_name(const struct places *places, const char *name, symbol_list *found)
{
    go_table_find(&places->go, name, found);
    if (found->count == 0)
        binary_find_symbols(&places->binary, name, found);
}

static bool lists(const struct binary *binary, const symbol_list *functions, uint64_t address)
{
    for (size_t i = 0; i < functions->count && binary_spend(binary, 1); i++)
        if (extent_has(functions->items[i].extent, address))
            return true;
    return false;
}

static void add_function(const struct binary *binary, symbol_list *functions,
                         struct extent function)
{
    if (function.size && !lists(binary, functions, function.start))
        ARRAY_PUSH(*functions, (struct symbol){"", function, true});
}

/* Code that nothing calls is the cold part of the function that jumps to it. */
static void add_owner(const struct binary *binary, struct extent part, symbol_list *functions)
{
    instruction_list references = {0};
    instructions_referring_to(binary, part, &references);
    bool is_called = false;
    for (size_t i = 0; i < references.count; i++)
        is_called |= references.items[i].kind == INSTRUCTION_CALL;
    if (is_called)
        add_function(binary, functions, part);
    for (size_t i = 0; i < references.count && !is_called; i++)
        if (references.items[i].kind != INSTRUCTION_ADDRESS &&
            !extent_has(part, references.items[i].address))
            add_function(binary, functions,
                         binary_function_at(binary, references.items[i].address));
    free(references.items);
}

static void find_by_text(const struct binary *binary, const char *text, symbol_list *functions)
{
    instruction_list uses = {0};
    instructions_referring_to(binary, binary_find_text(binary, text), &uses);
    for (size_t i = 0; i < uses.count; i++)
        if (!lists(binary, functions, uses.items[i].address))
            add_owner(binary, binary_function_at(binary, uses.items[i].address), functions);
    free(uses.items);
}

/* Where a compiler has split off a function's early return, the work is all in NAME.part.N. */
static void keep_working_parts(symbol_list *functions)
{
    size_t kept = 0;
    for (size_t i = 0; i < functions->count; i++)
        if (strstr(functions->items[i].name, ".part."))
            functions->items[kept++] = functions->items[i];
    if (kept)
        functions->count = kept;
}

/* Points */

struct search {
    const struct places *places;
    point_list *points;
    union probe_tag tag;
    uint64_t variable; /* its address, for PROBE_READS_VARIABLE */
    bool has_failed;
};

static void add_point(struct search *search, uint64_t address)
{
    const struct section *code = binary_section_at(&search->places->binary, address);
    struct probe_point point = {.tag = search->tag};
    if (search->tag.reading == PROBE_READS_VARIABLE)
        point.tag.distance = (int32_t)(search->variable - address);
    if (code)
        point.file_offset = code->file_offset + address - code->extent.start;
    search->has_failed |= !code || !code->is_code || search->points->count >= MOST_POINTS ||
                          !ARRAY_PUSH(*search->points, point);
}

static void add_entry(struct search *search, struct extent function)
{
    bool reads_what_may_change = search->tag.reading == PROBE_READS_VARIABLE ||
                                 search->tag.reading == PROBE_READS_SECOND_ARGUMENT;
    add_point(search, reads_what_may_change
                          ? function.start
                          : instructions_cheapest_entry(&search->places->binary, function));
}

static instruction_list decode(struct search *search, struct extent function)
{
    instruction_list all = {0};
    search->has_failed |= !instructions_of(&search->places->binary, function, &all);
    return all;
}

static void add_returns(struct search *search, struct extent function)
{
    instruction_list all = decode(search, function);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].kind == INSTRUCTION_RETURN)
            add_point(search, all.items[i].address);
    free(all.items);
}

/* A jump out of a function is a tail call or leads to its cold part, as the depth of the stack will
 * tell. A branch out of it leads to code that returns in its stead. */
static void add_exits(struct search *search, struct extent function)
{
    const struct binary *binary = &search->places->binary;
    instruction_list all = decode(search, function);
    symbol_list cold = {0};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].kind == INSTRUCTION_BRANCH && !extent_has(function, all.items[i].target) &&
            !lists(binary, &cold, all.items[i].target))
            add_function(binary, &cold, binary_function_at(binary, all.items[i].target));
    for (size_t i = 0; i < cold.count; i++)
        add_returns(search, cold.items[i].extent);
    for (size_t i = 0; i < all.count; i++) {
        const struct instruction *at = &all.items[i];
        if (at->kind == INSTRUCTION_RETURN ||
            (at->kind == INSTRUCTION_JUMP && !extent_has(function, at->target) &&
             !lists(binary, &cold, at->target)))
            add_point(search, at->address);
    }
    free(cold.items);
    free(all.items);
}

static void add_calls(struct search *search, struct extent function, const char *callee)
{
    symbol_list callees = {0};
    find_by_name(search->places, callee, &callees);
    instruction_list all = decode(search, function);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].kind == INSTRUCTION_CALL &&
            lists(&search->places->binary, &callees, all.items[i].target)) {
            add_point(search, all.items[i].address);
            if (search->tag.edge != PROBE_LEAVES)
                break;
        }
    free(all.items);
    free(callees.items);
}

static void add_callers(struct search *search, struct extent function)
{
    size_t count_before = search->points->count;
    instruction_list references = {0};
    instructions_referring_to(&search->places->binary, (struct extent){function.start, 1},
                              &references);
    for (size_t i = 0; i < references.count; i++)
        if (references.items[i].kind == INSTRUCTION_CALL ||
            references.items[i].kind == INSTRUCTION_JUMP)
            add_point(search, references.items[i].address);
    free(references.items);
    if (search->points->count == count_before)
        add_entry(search, function);
}

static void add_in_functions(struct search *search, const struct place *place, bool is_timed)
{
    symbol_list functions = {0};
    find_by_name(search->places, place->symbol, &functions);
    if (functions.count == 0 && place->text)
        find_by_text(&search->places->binary, place->text, &functions);
    if (is_timed)
        keep_working_parts(&functions);
    for (size_t i = 0; i < functions.count; i++) {
        struct extent function = functions.items[i].extent;
        if (!functions.items[i].is_function)
            continue;
        if (place->returns)
            add_exits(search, function);
        else if (place->callee)
            add_calls(search, function, place->callee);
        else if (place->at_callers)
            add_callers(search, function);
        else
            add_entry(search, function);
    }
    free(functions.items);
}

/* Returns whether it added any. */
static bool add_place(struct search *search, const struct runtime *runtime, const struct rule *rule,
                      const struct place *place)
{
    size_t count_before = search->points->count;
    if (place->symbol)
        add_in_functions(search, place, rule->ends[0].returns);
    else if (place->usdt &&
             binary_has_usdt(&search->places->binary, runtime->provider, place->usdt))
        ARRAY_PUSH(*search->points,
                   (struct probe_point){0, runtime->provider, place->usdt, search->tag});
    return search->points->count > count_before;
}

static uint64_t address_of(const struct places *places, const char *name)
{
    symbol_list found = {0};
    find_by_name(places, name, &found);
    uint64_t address = found.count ? found.items[0].extent.start : 0;
    free(found.items);
    return address;
}

/* All of a rule's points, or none. */
static bool add_rule(const struct places *places, const struct runtime *runtime,
                     const struct rule *rule, point_list *points)
{
    struct search search = {.places = places, .points = points};
    search.tag.group = (uint8_t)(runtime - runtimes);
    search.tag.index = (uint8_t)(rule - runtime->rules);
    search.tag.edge = rule->activity ? PROBE_ENTERS : PROBE_NO_EDGE;
    if (rule->sign == SIGN_GIVEN_ID)
        search.tag.reading = PROBE_READS_SECOND_ARGUMENT;
    if (rule->counter) {
        search.tag.reading = PROBE_READS_VARIABLE;
        search.variable = address_of(places, rule->counter);
        search.has_failed = !search.variable;
    }
    size_t count_before = points->count;
    bool is_placed = add_place(&search, runtime, rule, &rule->begin);
    if (is_placed && rule->activity) {
        search.tag.edge = PROBE_LEAVES;
        is_placed = add_place(&search, runtime, rule, &rule->ends[0]);
        add_place(&search, runtime, rule, &rule->ends[1]);
    }
    if (!is_placed || search.has_failed)
        points->count = count_before;
    return points->count > count_before;
}

bool places_of_runtime(const struct places *places, const struct runtime *runtime,
                       point_list *points)
{
    for (unsigned plan = 0; plan < CHAR_BIT * sizeof runtime->rules->plans; plan++) {
        bool fits = true;
        for (const struct rule *rule = runtime->rules;
             fits && rule < runtime->rules + runtime->rule_count; rule++)
            if (rule->plans >> plan & 1)
                fits = add_rule(places, runtime, rule, points) || rule->is_optional;
        if (fits && points->count > 0 && !binary_is_spent(&places->binary))
            return true;
        points->count = 0;
    }
    return false;
}

bool places_name_runtime(const struct places *places, const struct runtime *runtime)
{
    return address_of(places, runtime->symbol) != 0;
}

bool places_quote_runtime(const struct places *places, const struct runtime *runtime)
{
    return runtime->text && binary_find_text(&places->binary, runtime->text).size > 0;
}

int places_of_go_function(const struct places *places, const char *name, unsigned source,
                          point_list *points)
{
    /* Without the table, any function of a Go program may be on a stack that moves. */
    if (!places->go.function_count) {
        bool may_be_go = go_table_is_expected(&places->binary) && address_of(places, name);
        return may_be_go || binary_is_spent(&places->binary) ? -ENOEXEC : -ENOENT;
    }
    /* The symbols tell apart what the table doesn't: a generic function's shapes, and wrappers. */
    symbol_list functions = {0};
    binary_find_symbols(&places->binary, name, &functions);
    if (functions.count == 0)
        go_table_find(&places->go, name, &functions);
    struct search search = {.places = places, .points = points};
    search.tag.group = GROUP_OF_CALLS;
    search.tag.index = (uint8_t)source;
    search.tag.reading =
        places->go.is_compact ? PROBE_READS_GOROUTINE : PROBE_READS_GOROUTINE_IN_TLS;
    for (size_t i = 0; i < functions.count; i++) {
        struct extent function = functions.items[i].extent;
        if (!extent_has(go_table_extent(&places->go), function.start))
            continue;
        search.tag.edge = PROBE_LEAVES;
        add_exits(&search, function);
        search.tag.edge = PROBE_ENTERS;
        add_entry(&search, function);
    }
    free(functions.items);
    return search.has_failed || binary_is_spent(&places->binary) ? -ENOEXEC
           : points->count                                       ? 0
                                                                 : -ENOENT;
}
