/* Documents in a subset of JSON, which has objects, strings and whole numbers: as text, and as
 * trees in the heap. */
#ifndef RAMPGC_TOOLS_WORKLOADS_DOCUMENT_H
#define RAMPGC_TOOLS_WORKLOADS_DOCUMENT_H

#include "tools/workloads/text.h"

enum {
    DOCUMENT_MOST_BYTES = 16 * 1024
};

/* An object is a list of them. */
struct member {
    struct member *next;
    struct string *name;
    void *content; /* a string, or an object's first member */
    enum {
        MEMBER_NUMBER,
        MEMBER_STRING,
        MEMBER_OBJECT
    } kind;
    int32_t number;
};

/* Once, before the first parse. */
void documents_register(struct ramp_heap *heap);

/* These two write at most DOCUMENT_MOST_BYTES, and return the end. */
char *document_invent(char *out, uint32_t *random);
char *document_print(char *out, const struct member *object);

/* Takes only what document_invent wrote. A safepoint. */
struct member *document_parse(struct ramp_mutator *mutator, const char *text);

void document_free(struct member *object);

#endif
