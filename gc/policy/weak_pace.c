#include "gc/policy/weak_pace.h"

#include "gc/policy/nursery.h"

/* A program that has stopped making and dropping finalizers may wait this many doublings longer. */
#define MOST_QUIET_MAJORS 3
/* Links hold nothing but their records. */
#define INTERVALS_FOR_LINKS 8
#define LEAST_PERIOD_FOR_LINKS (8 * MIB)
/* Never would be too seldom: a program may allocate until the count of collections changes. */
#define INTERVALS_FOR_COUNTERS 192
#define LEAST_PERIOD_FOR_COUNTERS (64 * MIB)

/* Each may hold a buffer or a descriptor, and is worth this much marking to be rid of. */
#define MARKING_A_FINALIZER (16 * KIB)
#define LEAST_FINALIZERS_A_MAJOR 2048
/* A major of one pause leaves none for the next, so it can wait for as many as libgc's does. */
#define LEAST_FINALIZERS_A_PAUSE 5120
/* A process has about a thousand descriptors. */
#define LEAST_FINALIZERS_A_MINOR 512
#define MARKING_A_LINK 64
#define LEAST_LINKS_A_MAJOR 32768
/* So that few are still in use, which only a major would find dead later. */
#define FINALIZERS_A_SURVIVOR 8
/* As libgc has it. */
#define DENSE_BYTES_A_FINALIZER 10000
#define PERIOD_A_RUNWAY 2
#define BRISK_FINALIZERS 16
#define BRISK_BYTES_A_FINALIZER KIB

size_t weak_pace_period(const struct weak_pace *pace, struct weak_terms terms)
{
    const struct weak_counts *left = terms.minors_judge ? &pace->at_minor : &pace->now;
    if (left->finalizers)
        return terms.interval << (pace->now.added == pace->at_major.added ? pace->quiet_majors : 0);
    if (left->links)
        return max_size(terms.interval * INTERVALS_FOR_LINKS, LEAST_PERIOD_FOR_LINKS);
    return max_size(terms.interval * INTERVALS_FOR_COUNTERS, LEAST_PERIOD_FOR_COUNTERS);
}

size_t weak_pace_quota(const struct weak_pace *pace, struct weak_terms terms)
{
    return max_size(max_size(terms.major_cost / MARKING_A_FINALIZER, pace->at_major.finalizers / 2),
                    terms.is_one_pause ? LEAST_FINALIZERS_A_PAUSE : LEAST_FINALIZERS_A_MAJOR);
}

static size_t link_quota(const struct weak_pace *pace, struct weak_terms terms)
{
    return max_size(max_size(terms.major_cost / MARKING_A_LINK, pace->at_major.links),
                    LEAST_LINKS_A_MAJOR);
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

double weak_pace_urgency(const struct weak_pace *pace, struct weak_terms terms)
{
    const struct weak_counts *left = terms.minors_judge ? &pace->at_minor : &pace->now;
    return larger(
        share(pace->allocated + terms.young_bytes, weak_pace_period(pace, terms)),
        larger(share(excess(left->finalizers, pace->at_major.finalizers),
                     weak_pace_quota(pace, terms)),
               share(excess(left->links, pace->at_major.links), link_quota(pace, terms))));
}

/* What is made meanwhile can't be judged by it. */
double weak_pace_progress(const struct weak_pace *pace, struct weak_terms terms)
{
    return larger(
        share(pace->allocated + terms.young_bytes, weak_pace_period(pace, terms) / PERIOD_A_RUNWAY),
        larger(share(excess(pace->now.finalizers, pace->at_roots.finalizers),
                     weak_pace_quota(pace, terms)),
               share(excess(pace->now.links, pace->at_roots.links), link_quota(pace, terms))));
}

bool weak_pace_has_overrun(const struct weak_pace *pace, struct weak_terms terms)
{
    return excess(pace->now.finalizers, pace->at_roots.finalizers) >= weak_pace_quota(pace, terms);
}

bool weak_pace_wants_minor(const struct weak_pace *pace, struct weak_terms terms)
{
    size_t fresh = excess(pace->now.finalizers, pace->at_minor.finalizers);
    size_t most = clamp_size(pace->survivors * FINALIZERS_A_SURVIVOR, LEAST_FINALIZERS_A_MINOR,
                             weak_pace_quota(pace, terms) / 2 * 3);
    return terms.minors_judge &&
           (fresh >= most || (fresh && terms.young_bytes >= terms.interval) ||
            excess(pace->now.links, pace->at_minor.links) >= link_quota(pace, terms));
}

bool weak_pace_is_brisk(const struct weak_pace *pace)
{
    size_t added = pace->now.added - pace->at_major.added;
    return added >= BRISK_FINALIZERS && added * BRISK_BYTES_A_FINALIZER >= pace->allocated;
}

void weak_pace_note_minor(struct weak_pace *pace, size_t fresh_bytes)
{
    pace->survivors = excess(pace->now.finalizers, pace->at_minor.finalizers);
    pace->at_minor = pace->now;
    pace->allocated += fresh_bytes;
}

void weak_pace_note_roots(struct weak_pace *pace)
{
    pace->allocated_before = pace->allocated;
    pace->allocated = 0;
    pace->at_roots = pace->now;
}

void weak_pace_note_major(struct weak_pace *pace, size_t finalizers_queued)
{
    bool quiet = !finalizers_queued && pace->now.added == pace->at_major.added;
    pace->quiet_majors = quiet ? (unsigned)min_size(pace->quiet_majors + 1, MOST_QUIET_MAJORS) : 0;
    pace->is_dense =
        finalizers_queued &&
        (pace->now.added - pace->at_major.added) * DENSE_BYTES_A_FINALIZER > pace->allocated_before;
    pace->at_major = pace->at_minor = pace->now;
}
