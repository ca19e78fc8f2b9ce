#include "tools/workloads/document.h"

#include "tools/workloads/random.h"

enum {
    FEWEST_MEMBERS = 3,
    MOST_MEMBERS = 6,
    NESTING = 2,
    LONGEST_STRING = 40,
};

static ramp_layout member_layout;

void documents_register(struct ramp_heap *heap)
{
    strings_register(heap);
    member_layout = runtime_layout(heap, "member", sizeof(struct member),
                                   RAMP_WORD(struct member, next) | RAMP_WORD(struct member, name) |
                                       RAMP_WORD(struct member, content));
}

static char *invent_string(char *out, uint32_t *random, uint32_t longest)
{
    *out++ = '"';
    for (uint32_t length = 1 + random_below(random, longest); length > 0; length--)
        *out++ = (char)('a' + random_below(random, 26));
    *out++ = '"';
    return out;
}

static char *invent_object(char *out, uint32_t *random, int nesting)
{
    uint32_t members = FEWEST_MEMBERS + random_below(random, MOST_MEMBERS - FEWEST_MEMBERS + 1);
    for (uint32_t i = 0; i < members; i++) {
        *out++ = i ? ',' : '{';
        out = invent_string(out, random, LONGEST_STRING / 4);
        *out++ = ':';
        if (nesting > 0 && random_below(random, 3) > 0)
            out = invent_object(out, random, nesting - 1);
        else if (random_below(random, 2))
            out = invent_string(out, random, LONGEST_STRING);
        else
            out = put_number(out, random_below(random, 100000));
    }
    *out++ = '}';
    return out;
}

char *document_invent(char *out, uint32_t *random)
{
    return invent_object(out, random, NESTING);
}

char *document_print(char *out, const struct member *object)
{
    for (const struct member *member = object; member; member = member->next) {
        *out++ = member == object ? '{' : ',';
        out = put_quoted(out, member->name);
        *out++ = ':';
        if (member->kind == MEMBER_OBJECT)
            out = document_print(out, member->content);
        else if (member->kind == MEMBER_STRING)
            out = put_quoted(out, member->content);
        else
            out = put_number(out, member->number);
    }
    *out++ = '}';
    return out;
}

static struct string *parse_string(struct ramp_mutator *mutator, const char **cursor)
{
    const char *start = *cursor + 1, *end = strchrnul(start, '"');
    *cursor = end + 1;
    return string_new(mutator, start, end);
}

static int32_t parse_digits(const char **cursor)
{
    int32_t number = 0;
    for (; **cursor >= '0' && **cursor <= '9'; ++*cursor)
        number = 10 * number + (**cursor - '0');
    return number;
}

static struct member *parse_object(struct ramp_mutator *mutator, const char **cursor)
{
    struct {
        struct member *first, *last;
        struct string *name;
        void *content;
    } local = {0};
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &local);
    while (*(*cursor)++ != '}') {
        struct member parsed = {.kind = MEMBER_NUMBER};
        local.name = parse_string(mutator, cursor);
        local.content = NULL;
        char opening = *++*cursor;
        if (opening == '{') {
            parsed.kind = MEMBER_OBJECT;
            local.content = parse_object(mutator, cursor);
        } else if (opening == '"') {
            parsed.kind = MEMBER_STRING;
            local.content = parse_string(mutator, cursor);
        } else {
            parsed.number = parse_digits(cursor);
        }
        struct member *member = new_object(mutator, member_layout);
        *member = (struct member){NULL, local.name, local.content, parsed.kind, parsed.number};
        if (local.last)
            ramp_store(mutator, &local.last->next, member);
        else
            local.first = member;
        local.last = member;
    }
    ramp_frame_pop(mutator, &frame);
    return local.first;
}

struct member *document_parse(struct ramp_mutator *mutator, const char *text)
{
    return parse_object(mutator, &text);
}

void document_free(struct member *object)
{
    for (struct member *member = object, *next; member; member = next) {
        next = member->next;
        if (member->kind == MEMBER_OBJECT)
            document_free(member->content);
        else if (member->kind == MEMBER_STRING)
            free(member->content);
        free(member->name);
        free(member);
    }
}
