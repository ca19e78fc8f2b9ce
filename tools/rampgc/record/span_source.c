#include "tools/rampgc/record/span_source.h"

#include <stdio.h>
#include <string.h>

/* Copies the text up to `separator`, which must be the first punctuation, and moves past it. */
static bool take(char *field, size_t size, const char **text, char separator)
{
    size_t length = strcspn(*text, "=:,\n");
    if (length == 0 || length >= size || (*text)[length] != separator)
        return false;
    snprintf(field, size, "%.*s", (int)length, *text);
    *text += length + 1;
    return true;
}

static bool take_name(struct span_source *source, const char **text)
{
    *source = (struct span_source){0};
    return !strchr(*text, '=') || take(source->name, sizeof source->name, text, '=');
}

static bool name_by_default(struct span_source *source)
{
    _Static_assert(sizeof source->name == sizeof source->begin, "a symbol must fit as a name");
    if (!source->name[0])
        memcpy(source->name, source->begin, sizeof source->name);
    return true;
}

bool span_source_from_usdt(struct span_source *source, const char *text)
{
    return take_name(source, &text) &&
           take(source->provider, sizeof source->provider, &text, ':') &&
           take(source->begin, sizeof source->begin, &text, ',') &&
           take(source->end, sizeof source->end, &text, '\0') &&
           strcmp(source->begin, source->end) != 0 && name_by_default(source);
}

bool span_source_from_function(struct span_source *source, const char *text)
{
    return take_name(source, &text) && take(source->begin, sizeof source->begin, &text, '\0') &&
           name_by_default(source);
}
