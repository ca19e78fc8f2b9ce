/* Deciding whether to compact, and the phase `evacuate`. */
#include "gc/collect/backlog.h"
#include "gc/collect/young.h"
#include "gc/refs/roots.h"
#include "sched/clock.h"

#define REST_BETWEEN_PAUSES_NS NS_PER_MS
/* Compacting scans every old object, so it has to free at least this share of the blocks. */
#define LEAST_GAIN 32

static bool is_urgent(const struct cycle *cycle)
{
    enum ramp_trigger trigger = cycle->identity.trigger;
    return trigger == RAMP_TRIGGER_HEAP_LIMIT || trigger == RAMP_TRIGGER_IDLE ||
           trigger == RAMP_TRIGGER_PRESSURE;
}

static bool is_worth_it(struct collector *collector, size_t held_blocks)
{
    if (collector->evacuation.urgent)
        return true;
    lock_acquire(&collector->lock);
    bool scattered = pacer_wants_compaction(
        &collector->pacer, collector->major.cycle.major.marked_bytes, held_blocks * BLOCK_SIZE);
    lock_release(&collector->lock);
    return scattered;
}

bool stage_plan_evacuation(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    struct space *space = collector->space;
    struct evacuation *evacuation = &collector->evacuation;
    evacuation->urgent = is_urgent(carrier->cycle);
    evacuation->surveying =
        collector->options->moving && is_worth_it(collector, LOAD(space->held_blocks));
    evacuation->choosing = false;
    evacuation->surveyed_blocks = 0;
    lock_acquire(&space->lock);
    evacuation->classes = evacuation->surveying ? space->classes.count : 0;
    for (uint32_t number = 0; number < evacuation->classes; number++)
        if (space->classes.each[number].spare_room)
            space->classes.each[number].spare_room = 0;
    lock_release(&space->lock);
    return false;
}

/* Returns how many blocks it will hold after the sweep. */
static size_t survey_block(struct collector *collector, block_index block)
{
    const struct space *space = collector->space;
    uint32_t tag = tag_of(&space->map, block);
    if (!is_head(tag) || !is_unswept(space, tag))
        return 0;
    size_t live = cells_count_marked(space, block);
    struct cell_class *class = class_of_block(space, block);
    if (live && class->moves && cells_worth_reusing(class, live))
        class->spare_room += class->cells_end - live * class->size;
    return live ? blocks_for(cells_grid(space, block).end) : 0;
}

bool stage_survey(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    struct space *space = collector->space;
    struct evacuation *evacuation = &collector->evacuation;
    if (!evacuation->surveying)
        return false;
    if (carrier_visit_blocks(carrier, survey_block, &evacuation->surveyed_blocks))
        return true;
    size_t gain = 0;
    lock_acquire(&space->lock);
    for (uint32_t number = 0; number < evacuation->classes; number++)
        gain += space->classes.each[number].spare_room / BLOCK_SIZE;
    lock_release(&space->lock);
    evacuation->choosing = gain * LEAST_GAIN > evacuation->surveyed_blocks &&
                           is_worth_it(collector, evacuation->surveyed_blocks) &&
                           slot_log_open(collector);
    return false;
}

/* The sweep goes from the top down, and blocks leave for as long as those below have room for
 * their objects. */
bool evacuation_claims(struct collector *collector, struct cell_class *class, block_index block)
{
    struct space *space = collector->space;
    struct block *descriptor = &space->blocks[block];
    if (!collector->evacuation.choosing || !class->moves || class->spare_room < class->cells_end ||
        descriptor->old_cells * class->size > class->cells_end / 4 * 3)
        return false;
    class->spare_room -= class->cells_end;
    __atomic_fetch_or(&space->map.tags[block], TAG_LEAVING, __ATOMIC_RELAXED);
    descriptor->leaving = (struct leaving){0};
    block_list_push(space, &collector->evacuation.leaving, block);
    return true;
}

/* From here on the barrier knows the leaving blocks, and young_collect keeps new peers in place. */
static void start_recording(struct collector *collector, void *cycle)
{
    (void)cycle;
    collector->space->recording = true;
    collector->major.cursor = collector->space->frontier;
    collector->major.backlog_work = 0;
    roots_start_major(collector->refs);
    list_append_all(&collector->refs->peers.unchecked, &collector->refs->peers.old);
}

bool stage_start_recording(struct carrier *carrier)
{
    if (!carrier->collector->space->recording)
        carrier_pause(carrier, start_recording);
    return false;
}

/* Peers are read outside the world, so they are not moved. */
bool stage_keep_peers(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    struct peers *peers = &collector->refs->peers;
    size_t kept = 0;
    lock_acquire(&collector->lock);
    for (struct list *node; kept < PEER_BATCH && (node = list_first(&peers->unchecked)); kept++) {
        evacuation_keep_in_place(collector->space,
                                 peer_of(node)->object - collector->space->map.start);
        list_append(&peers->old, node);
    }
    lock_release(&collector->lock);
    return kept;
}

/* Returns whether no card or record is left. */
static bool log_slots(struct collector *collector, struct tracer *tracer, size_t budget,
                      const uint32_t *stop)
{
    size_t counts[ROOT_SOURCES] = {0};
    for (size_t bytes = 1; bytes; tracer->work += bytes) {
        tracer_run(tracer, true, budget, stop);
        if (tracer->work >= budget || LOAD(*stop))
            return false;
        bytes = roots_visit_some_records(collector->refs, &tracer->visitor, true, counts);
    }
    return true;
}

static bool log_beside_mutators(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    struct slot_logger logger;
    slot_logger_begin(&logger, collector, false);
    bool done = log_slots(collector, &logger.tracer, carrier->budget, &collector->world->stopping);
    tracer_end(&logger.tracer);
    carrier->work += logger.tracer.work;
    return done;
}

/* Only a start makes a block worth looking at, since a mutator may be setting up any other. */
static size_t make_block_grey(struct space *space, block_index block)
{
    const struct bits *bits = bits_at(&space->map, block_offset(block));
    uint64_t starts = 0;
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
        starts |= bits[word].starts;
    if (!starts)
        return CARD_SIZE;
    size_t base = block_offset(head_of(space, block));
    size_t size = round_up(cells_grid(space, block_at(base)).end, BLOCK_SIZE);
    cards_make_grey(space, base, base + size);
    return size;
}

bool stage_find_slots(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    block_index *cursor = &collector->major.cursor;
    collector->major.precleaned = 0;
    for (size_t grey = 0; *cursor && grey < carrier->budget;)
        grey += make_block_grey(collector->space, --*cursor);
    log_beside_mutators(carrier);
    return *cursor;
}

/* A heap that has grown to its goal meanwhile needs its next major more than this. */
static bool is_overdue(struct collector *collector)
{
    lock_acquire(&collector->lock);
    bool overdue = pacer_debt(&collector->pacer, 0, 0) == SIZE_MAX;
    lock_release(&collector->lock);
    return overdue && !collector->evacuation.urgent;
}

static void log_all_in_pause(struct collector *collector)
{
    static const uint32_t never;
    struct slot_logger logger;
    slot_logger_begin(&logger, collector, true);
    do
        log_slots(collector, &logger.tracer, SIZE_MAX, &never);
    while (backlog_scan_some(collector, &logger.tracer));
    tracer_end(&logger.tracer);
}

static bool work_off_backlog(struct collector *collector)
{
    if (!backlog_exists(collector) || backlog_is_outrun(collector))
        return true;
    struct slot_logger logger;
    slot_logger_begin(&logger, collector, true);
    bool done = backlog_work_off(collector, &logger.tracer);
    tracer_end(&logger.tracer);
    return done;
}

/* Where no write is seen, each pause has to scan every old object again, so one does it all. */
static void evacuate_in_pause(struct collector *collector, void *cycle)
{
    if (!work_off_backlog(collector))
        return;
    young_collect(collector, cycle);
    bool blind =
        collector->space->pages.tracking == RAMP_TRACKING_OFF && !collector->options->barriers;
    do {
        log_all_in_pause(collector);
        evacuate_some(collector, cycle, !is_overdue(collector));
    } while (blind && collector->evacuation.leaving);
    collector->reached(collector, AFTER_EVACUATION, cycle);
}

bool stage_evacuate(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    if (!collector->evacuation.leaving)
        return false;
    if (!log_beside_mutators(carrier) && !carrier_is_outrun(carrier))
        return true;
    carrier_pause(carrier, evacuate_in_pause);
    carrier->work = carrier->budget;
    collector->major.precleaned = 0;
    backlog_rest(carrier, REST_BETWEEN_PAUSES_NS);
    return true;
}

bool stage_end_evacuation(struct carrier *carrier)
{
    slot_log_close(&carrier->collector->evacuation);
    return false;
}
