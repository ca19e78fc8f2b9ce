/* The marks for a process's frames and collections, on a plot over time. */
#ifndef RAMPGC_TOOLS_REPORT_CHART_FRAMES_H
#define RAMPGC_TOOLS_REPORT_CHART_FRAMES_H

#include "tools/rampgc/report/plot.h"
#include "tools/rampgc/report/scene.h"

/* Each is a whole row, or two with the phases. */
void draw_frames_lane(struct plot *plot, const struct scene *scene);
void draw_collection_lane(struct plot *plot, const struct scene *scene);

/* The rest draws in columns. */

/* The worse a frame, the taller its mark, since a texture does not show in one so thin. */
void cover_frames(struct plot *plot, const struct impact *impact, const struct process *process,
                  double top, double floor_y);

/* When collections were under way. Zero is never. */
struct activity {
    struct columns pauses, concurrent;
};

void add_activity(struct activity *activity, const struct plot *plot, const struct impact *impact,
                  const struct collection *collection);
void draw_activity(struct plot *plot, const struct activity *activity, double top, double floor_y);

#endif
