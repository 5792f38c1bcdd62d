/*
 * The source files that an image's lines point to. The image may be a stranger's and the file may
 * have changed, so a text is read only if it can be the source that was built.
 */
#ifndef SUPPORT_IMAGE_SOURCE_TEXT_H
#define SUPPORT_IMAGE_SOURCE_TEXT_H

#include "support/base/bytes.h"
#include "support/base/error.h"
#include "support/base/vector.h"
#include "support/image/build_time.h"
#include "support/image/image.h"

struct source_search {
	struct image *image;
	const char *image_name; /* of its file, without folders; or NULL */
	host_date built_by; /* a file that has changed since is refused, unless its MD5 is right */
	const char *folder; /* or NULL; tried first, and the user vouches for its files' dates */
	bool is_confined;   /* read only unhidden files under `folder` or the current folder */
};

enum source_state {
	SOURCE_UNREADABLE,
	SOURCE_FOREIGN, /* its name is not that of a source file */
	SOURCE_NOT_TEXT,
	SOURCE_OUT_OF_BOUNDS,
	SOURCE_NEWER,
	SOURCE_DIFFERENT,
	SOURCE_READ,
	SOURCE_STATES
};

/* Zero-initialised is empty. There are lines only in the state SOURCE_READ. */
struct source_text {
	enum source_state state;
	char *path;
	char *characters;
	VECTOR(const char *) lines; /* within `characters` */
};

/* Reads the file that `place` is in, in place of what the text held. False without memory. */
bool source_text_read(struct source_text *text, const struct source_search *search,
		      const struct source_line *place);
void source_text_free(struct source_text *text);

/* Counted from 1. NULL if there is no such line. */
const char *source_text_line(const struct source_text *text, uint32_t line);

/* Why the file was not read, and what to do. `option` is how the user names a folder. */
struct error source_problem(enum source_state state, const char *file, const char *option);

/*
 * The file's path, without checking its text: the longest tail of its compiled path that exists
 * under `folder` (which may be NULL), or else where it was compiled. The caller frees the path.
 * NULL without memory.
 */
char *source_text_path(const struct source_line *place, const char *folder);

#endif
