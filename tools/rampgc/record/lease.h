/* A read lease makes whoever opens a file for writing wait until its descriptor is closed. */
#ifndef RAMPGC_TOOLS_RECORD_LEASE_H
#define RAMPGC_TOOLS_RECORD_LEASE_H

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>

/* Says that a writer waits. Unlike SIGIO, it is harmless if it comes after the recording. */
#define LEASE_SIGNAL SIGURG

/* False if the file is open for writing already, or its file system has no leases. */
static inline bool lease_take(int descriptor)
{
    return fcntl(descriptor, F_SETSIG, LEASE_SIGNAL) == 0 &&
           fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0;
}

static inline bool lease_is_broken(int descriptor)
{
    return fcntl(descriptor, F_GETLEASE) == F_UNLCK;
}

#endif
