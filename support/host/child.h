/* Running other programs. */
#ifndef SUPPORT_HOST_CHILD_H
#define SUPPORT_HOST_CHILD_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * The path of the tool that was installed with this sim: in its folder, and if possible with its
 * prefix. Failing that the bare name, for the PATH to find.
 */
void child_find_sibling(const char *name, char path[PATH_MAX]);

struct child_setup {
	int output;	   /* takes its standard output and error */
	int kept;	   /* a further descriptor that it inherits, or 0 */
	bool shares_input; /* or else its standard input is empty */
	bool own_session;
};

/* Both return an errno. */
int child_start(pid_t *child, char *const *words, struct child_setup setup);
int child_wait(pid_t child, int *status);

#endif
