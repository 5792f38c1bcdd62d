/* Walks the path a name at a time, as openat2's RESOLVE_IN_ROOT is not on every host. */
#include "support/host/sysroot.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; /* as in Linux */

struct walk {
	char *found; /* the sysroot and the names resolved so far, none of them a link */
	size_t root_length, length;
	char rest[PATH_MAX];
	const char *next; /* in `rest` */
	int links;
};

static bool fail_with(int cause)
{
	errno = cause;
	return false;
}

static void go_up(struct walk *walk)
{
	while (walk->length > walk->root_length && walk->found[--walk->length] != '/')
		continue;
}

/* Replaces the last name found, which is a link, by its target. */
static bool follow_link(struct walk *walk)
{
	char target[PATH_MAX];
	ssize_t length = readlink(walk->found, target, sizeof(target));
	size_t rest = strlen(walk->next) + 1;

	if (length <= 0)
		return false;
	if (++walk->links > MAX_LINKS)
		return fail_with(ELOOP);
	if ((size_t)length + rest > sizeof(walk->rest))
		return fail_with(ENAMETOOLONG);
	memmove(walk->rest + length, walk->next, rest);
	walk->next = memcpy(walk->rest, target, (size_t)length);
	if (target[0] == '/')
		walk->length = walk->root_length;
	else
		go_up(walk);
	return true;
}

static bool go_down(struct walk *walk, const char *name, size_t length)
{
	struct stat status;

	if (walk->length + 1 + length >= PATH_MAX)
		return fail_with(ENAMETOOLONG);
	walk->length += (size_t)sprintf(walk->found + walk->length, "/%.*s", (int)length, name);
	return lstat(walk->found, &status) == 0 && (!S_ISLNK(status.st_mode) || follow_link(walk));
}

bool sysroot_resolve(const char *sysroot, const char *path, char result[PATH_MAX])
{
	struct walk walk = { .found = result, .root_length = strlen(sysroot) };
	struct stat status;

	if (walk.root_length >= PATH_MAX || strlen(path) >= PATH_MAX)
		return fail_with(ENAMETOOLONG);
	walk.length = walk.root_length;
	memcpy(result, sysroot, walk.length);
	walk.next = memcpy(walk.rest, path, strlen(path) + 1);
	while (*(walk.next += strspn(walk.next, "/"))) {
		const char *name = walk.next;
		size_t length = strcspn(name, "/");

		walk.next += length;
		if (length == 2 && strncmp(name, "..", 2) == 0)
			go_up(&walk);
		else if ((length != 1 || name[0] != '.') && !go_down(&walk, name, length))
			return false;
	}
	result[walk.length] = '\0';
	return stat(result, &status) == 0 && (S_ISREG(status.st_mode) || fail_with(EINVAL));
}
