#include "tools/rampgc/trace/names.h"

static const char replacement[] = {'\xef', '\xbf', '\xbd'};

/* The length of the character that `text` starts with, or 0 if it is malformed or a NUL. */
static size_t character_length(struct text text)
{
    static const uint32_t smallest[] = {0, 1, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text.start;
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > text.length)
        return 0;
    uint32_t code = bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= smallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

static struct text repair(struct text name, char *out)
{
    size_t used = 0;
    while (name.length) {
        size_t length = character_length(name);
        size_t written = length ? length : sizeof replacement;
        memcpy(out + used, length ? name.start : replacement, written);
        used += written;
        text_skip(&name, length ? length : 1);
    }
    return (struct text){out, used};
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}

static uint64_t hash_of(struct text name)
{
    uint64_t hash = name.length;
    uint64_t word;
    for (; name.length >= sizeof word; text_skip(&name, sizeof word)) {
        memcpy(&word, name.start, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    memcpy(&word, name.start, name.length);
    return mix(hash, word);
}

/* Names with one hash take the keys that follow it. `key` ends as the name's own, or a free one. */
static uint32_t find(const struct names *names, struct text name, uint64_t *key)
{
    for (*key = hash_of(name);; ++*key) {
        uint32_t index = id_map_get(&names->by_hash, *key);
        if (index == TIMELINE_NONE || name_equals(names->strings.items[index], name))
            return index;
    }
}

static uint32_t intern_repaired(struct names *names, struct text name)
{
    char buffer[NAME_MAX_BYTES * sizeof replacement];
    name = repair(name, buffer);
    uint64_t key;
    uint32_t index = find(names, name, &key);
    if (index != TIMELINE_NONE)
        return index;

    index = (uint32_t)names->strings.count;
    char *copy = strndup(name.start, name.length);
    if (!copy || !ARRAY_PUSH(names->strings, copy)) {
        free(copy);
        return TIMELINE_NONE;
    }
    return id_map_put(&names->by_hash, key, index) ? index : TIMELINE_NONE;
}

uint32_t names_intern(struct names *names, struct text name)
{
    if (name.length > NAME_MAX_BYTES)
        name.length = NAME_MAX_BYTES;
    uint64_t key;
    uint32_t index = find(names, name, &key);
    return index != TIMELINE_NONE ? index : intern_repaired(names, name);
}

void names_free(struct names *names)
{
    for (size_t i = 0; i < names->strings.count; i++)
        free(names->strings.items[i]);
    free(names->strings.items);
    id_map_clear(&names->by_hash);
}
