/* Our descriptors keep out of the way of the program's, which counts on the numbers that it gets.
 */
#ifndef RAMPGC_SCHED_DESCRIPTOR_H
#define RAMPGC_SCHED_DESCRIPTOR_H

#include <stdbool.h>

/* Moves it past the range of select, or as high as the limit allows, and returns its new number,
 * which is close-on-exec. A negative one, and one with no room above, come back as they are.
 *
 * The first call grows the process's table. Once there are several threads that takes the kernel
 * milliseconds, so whatever will open one in a pause or a round does so once beforehand. */
int descriptor_raise(int descriptor);

/* Gives the calling thread an empty table of its own, where it can open what it likes. */
bool descriptors_unshare(void);

#endif
