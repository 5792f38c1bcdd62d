/*
 * Loads a library when a run first needs it, since each one that is linked delays every start.
 *
 * List the functions and variables in a macro LIST(X). LIST(LIBRARY_POINTER) then declares a
 * structure's members, and LIST(LIBRARY_NAME) gives the names that fill it.
 */
#ifndef SUPPORT_HOST_SHARED_LIBRARY_H
#define SUPPORT_HOST_SHARED_LIBRARY_H

#include "support/base/error.h"

#define LIBRARY_POINTER(name) __typeof__(name) *(name);
#define LIBRARY_NAME(name) #name "\0"

/* The library stays loaded, since GLib and some of SDL's do not survive being unloaded. */
bool shared_library_load(const char *file, const char *names, void *pointers, struct error *err);

#endif
