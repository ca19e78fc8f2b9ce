#include "gc/space/spans.h"

#include "gc/os/check.h"
#include "gc/space/cells.h"

static size_t length_of(const struct block *span)
{
    return blocks_for(span->cell_size * span->cell_count);
}

static size_t blocks_with_starts(const struct block *span)
{
    return span->cell_count > 1 ? length_of(span) : 1;
}

void spans_change_tags(struct space *space, block_index head, uint32_t set, uint32_t cleared)
{
    for (size_t block = head; block < head + blocks_with_starts(&space->blocks[head]); block++)
        STORE(space->map.tags[block], (space->map.tags[block] & ~cleared) | set);
}

static void join_young_list(struct space *space, block_index head)
{
    if (space->young_spans)
        space->blocks[space->young_spans].previous = head;
    block_list_push(space, &space->young_spans, head);
}

/* The head's tag comes last, and each is released: see cells_find. */
static void format(struct space *space, block_index head, uint32_t class_number, size_t cell_size,
                   size_t cell_count)
{
    struct block *span = &space->blocks[head];
    ASSERT(BLOCKS, !span->old_cells && !span->aged_cells);
    STORE(span->cell_size, cell_size);
    STORE(span->cell_count, (uint8_t)cell_count);
    span->fresh_cells = 0;
    uint32_t tag = class_number | space->epoch | TAG_SPAN | TAG_YOUNG;
    for (size_t tail = head + 1; tail < head + length_of(span); tail++) {
        STORE(space->blocks[tail].head, head);
        STORE(space->blocks[tail].cell_size, cell_size);
        STORE_RELEASE(space->map.tags[tail], (cell_count > 1 ? tag : TAG_SPAN) | TAG_TAIL);
    }
    STORE_RELEASE(space->map.tags[head], tag);
    join_young_list(space, head);
}

void spans_add_large(struct space *space, block_index first, uint32_t class_number, size_t size)
{
    classes_prepare_shared(&space->classes, class_number);
    format(space, first, class_number, size, 1);
    space->blocks[first].fresh_cells = 1;
}

static void open_span(struct space *space, struct cell_class *class, block_index head)
{
    space->blocks[head].next_open = class->young;
    class->young = head;
}

static bool open_another(struct space *space, uint32_t class_number)
{
    struct cell_class *class = &space->classes.each[class_number];
    block_index head = block_list_pop(space, &class->partial);
    if (head) {
        /* The marker may be setting TAG_AWAITED. */
        for (size_t block = head; block < head + length_of(&space->blocks[head]); block++)
            __atomic_fetch_or(&space->map.tags[block], TAG_YOUNG, __ATOMIC_RELAXED);
        join_young_list(space, head);
    } else if ((head = space_take_blocks(space, class->span_blocks))) {
        format(space, head, class_number, class->medium_size,
               class->span_blocks * BLOCK_SIZE / class->medium_size);
    }
    if (head)
        open_span(space, class, head);
    return head;
}

size_t spans_take_medium(struct space *space, uint32_t class_number)
{
    struct cell_class *class = &space->classes.each[class_number];
    classes_prepare_shared(&space->classes, class_number);
    while (class->young || open_another(space, class_number)) {
        struct block *span = &space->blocks[class->young];
        for (size_t index = 0; index < span->cell_count; index++) {
            size_t cell = block_offset(class->young) + index * span->cell_size;
            if (span->fresh_cells >> index & 1 || has_start(&space->map, cell) ||
                (span->aged_cells && is_aged(&space->map, cell)))
                continue;
            span->fresh_cells |= (uint8_t)(1 << index);
            return cell;
        }
        class->young = span->next_open;
    }
    return 0;
}

void spans_settle(struct space *space, block_index head)
{
    struct block *span = &space->blocks[head];
    struct cell_class *class = class_of_block(space, head);
    size_t used = (size_t)span->old_cells + span->aged_cells;
    span->fresh_cells = 0;
    if (!used) {
        space_free_blocks(space, head, length_of(span));
    } else if (span->aged_cells) {
        spans_change_tags(space, head, 0, TAG_STAY);
        join_young_list(space, head);
        if (used < span->cell_count)
            open_span(space, class, head);
    } else {
        spans_change_tags(space, head, 0, TAG_YOUNG | TAG_STAY);
        if (used < span->cell_count)
            block_list_push(space, &class->partial, head);
    }
}

void spans_free_large(struct space *space, block_index head)
{
    struct block *span = &space->blocks[head];
    ASSERT(BLOCKS, span->cell_count == 1 && !span->aged_cells);
    if (tag_of(&space->map, head) & TAG_YOUNG) {
        bool first = space->young_spans == head;
        if (span->next)
            space->blocks[span->next].previous = span->previous;
        *(first ? &space->young_spans : &space->blocks[span->previous].next) = span->next;
    } else {
        *bits_at(&space->map, block_offset(head)) = (struct bits){0};
        STORE(span->old_cells, 0);
    }
    space_free_blocks(space, head, length_of(span));
}
