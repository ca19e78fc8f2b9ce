/* A scene's section of the page: what it is, its own figures, and its picture. */
#ifndef RAMPGC_TOOLS_REPORT_SCENE_SECTION_H
#define RAMPGC_TOOLS_REPORT_SCENE_SECTION_H

#include "tools/rampgc/report/scene.h"

/* `number` counts from 1, worst first. */
void add_scene(FILE *out, const struct scene *scene, size_t number);

#endif
