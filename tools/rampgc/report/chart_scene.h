/* One collection, large: lanes for its process's frames, itself, its threads and their CPUs. */
#ifndef RAMPGC_TOOLS_REPORT_CHART_SCENE_H
#define RAMPGC_TOOLS_REPORT_CHART_SCENE_H

#include "tools/rampgc/report/scene.h"

#include <stdio.h>

void chart_scene(FILE *out, const struct scene *scene);

#endif
