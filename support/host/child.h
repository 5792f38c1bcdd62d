/* Running other programs. */
#ifndef SUPPORT_HOST_CHILD_H
#define SUPPORT_HOST_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

/* A child's standard input is empty. */
struct child_setup {
	int output; /* takes its standard output and error */
	int kept;   /* a further descriptor that it inherits, or 0 */
	bool own_session;
};

/* Both return an errno. */
int child_start(pid_t *child, char *const *words, struct child_setup setup);
int child_wait(pid_t child, int *status);

#endif
