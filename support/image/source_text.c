#include "support/image/source_text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "support/base/bits.h"
#include "support/host/text_file.h"
#include "support/image/built_source.h"

enum { MAX_SOURCE_BYTES = 64 << 20 };

/* Gives the file's real path, if it is a regular one. */
static bool resolve(const char *folder, const char *file, char real[PATH_MAX])
{
	char path[PATH_MAX];
	struct stat status;

	return snprintf(path, sizeof(path), "%s/%s", folder, file) < PATH_MAX &&
	       realpath(path, real) && stat(real, &status) == 0 && S_ISREG(status.st_mode);
}

/*
 * The file's name as the compiler was given it. libdw puts the folder of compilation before the
 * files that lie in it, also where a prefix map has made that folder relative.
 */
static const char *given_name(const struct source_line *place)
{
	size_t length = place->folder ? strlen(place->folder) : 0;

	return place->folder && strncmp(place->file, place->folder, length) == 0 &&
			       place->file[length] == '/'
		       ? place->file + length + 1
		       : place->file;
}

static char *compiled_path(const struct source_line *place)
{
	char *path;

	if (!place->folder || !*place->folder)
		return strdup(given_name(place));
	return asprintf(&path, "%s/%s", place->folder, given_name(place)) < 0 ? NULL : path;
}

/* Looks under the folder, with ever shorter tails of the compiled path. */
static bool find_moved(const char *folder, const char *compiled, char real[PATH_MAX])
{
	for (const char *tail = compiled; folder && tail; tail = strchr(tail, '/')) {
		tail += strspn(tail, "/");
		if (resolve(folder, tail, real))
			return true;
	}
	return false;
}

/* Tries the compiled path, then the relative name, which survives a move of the whole project. */
static bool find_unmoved(const struct source_line *place, const char *compiled, char real[PATH_MAX])
{
	return resolve(*compiled == '/' ? "" : ".", compiled, real) ||
	       (*place->file != '/' &&
		(resolve(".", place->file, real) || resolve(".", given_name(place), real)));
}

char *source_text_path(const struct source_line *place, const char *folder)
{
	char *compiled = compiled_path(place);
	char real[PATH_MAX];

	if (!compiled ||
	    !(find_moved(folder, compiled, real) || find_unmoved(place, compiled, real)))
		return compiled;
	free(compiled);
	return strdup(real);
}

/* The headers of C++'s library have no suffix. */
static bool is_named_as_source(const char *path)
{
	static const char *const suffixes[] = {
		"c",   "h",   "i",   "s",   "sx",  "asm", "inc", "def", "tbl", "cc",
		"cp",  "cpp", "cxx", "c++", "hh",  "hpp", "hxx", "h++", "ii",  "inl",
		"ipp", "tcc", "tpp", "ino", "l",   "y",	  "ll",	 "yy",	"rs",  "zig",
		"adb", "ads", "d",   "f",   "f90", "go",  "m",	 "mac", "nim", "pas",
	};
	const char *dot = strrchr(basename(path), '.');

	for (size_t i = 0; dot && i < ARRAY_LENGTH(suffixes); i++)
		if (strcasecmp(dot + 1, suffixes[i]) == 0)
			return true;
	return !dot && strstr(path, "/include/c++/");
}

/* Whether the path is in the folder and not hidden. Never for "/", where containers often run. */
static bool lies_openly_in(const char *folder, const char *real_path)
{
	char real[PATH_MAX];
	size_t length = folder && realpath(folder, real) ? strlen(real) : 0;

	return length && strncmp(real_path, real, length) == 0 && real_path[length] == '/' &&
	       !strstr(real_path + length, "/.");
}

static void split_lines(struct source_text *text)
{
	for (char *line = text->characters; *line;) {
		char *end = strchr(line, '\n');

		(void)vector_push(&text->lines, line);
		*end = '\0';
		line = end + 1;
	}
}

static const char *line_of(const struct source_text *text, uint32_t line)
{
	return line && line <= text->lines.count ? text->lines.items[line - 1] : NULL;
}

/* Code needs a line that is not blank, except in assembly, where macros' lines are a little off. */
static bool can_hold_code(const void *text, uint32_t number, bool is_assembly)
{
	const char *line = line_of(text, number);

	return line && (is_assembly || line[strspn(line, " \t")]);
}

static enum source_state read_if_built(struct source_text *text, FILE *file, host_date built_by,
				       struct image *image, const struct source_line *place)
{
	enum checksum_verdict checksum = image_compare_source(image, place, file);
	struct error ignored;

	if (checksum == CHECKSUM_DIFFERENT)
		return SOURCE_DIFFERENT;
	if (checksum == CHECKSUM_ABSENT && date_of_file(fileno(file)) > built_by)
		return SOURCE_NEWER;
	rewind(file);
	text->characters =
		text_file_read_from(file, text->path, "source file", MAX_SOURCE_BYTES, &ignored);
	if (!text->characters)
		return ferror(file) || errno == ENOMEM ? SOURCE_UNREADABLE : SOURCE_NOT_TEXT;
	split_lines(text);
	return checksum == CHECKSUM_SAME || image_test_code_lines(image, place, can_hold_code, text)
		       ? SOURCE_READ
		       : SOURCE_DIFFERENT;
}

/*
 * The earliest date of an identical program in or near the build and source folders, since the file
 * that ran may be a later copy.
 */
static host_date build_date(const struct source_search *search, const struct source_line *place,
			    const char *source_path)
{
	host_date date = search->built_by;
	char folder[PATH_MAX];

	if (!search->image_name)
		return date;
	if (place->folder)
		build_time_search(&date, search->image, place->folder, search->image_name);
	snprintf(folder, sizeof(folder), "%.*s", (int)(basename(source_path) - source_path),
		 source_path);
	build_time_search(&date, search->image, folder, search->image_name);
	return date;
}

static enum source_state read_if_allowed(struct source_text *text,
					 const struct source_search *search,
					 const struct source_line *place, bool is_vouched_for)
{
	enum source_state state;
	FILE *file;

	if (!is_named_as_source(text->path))
		return SOURCE_FOREIGN;
	if (search->is_confined && !lies_openly_in(search->folder, text->path) &&
	    !lies_openly_in(".", text->path))
		return SOURCE_OUT_OF_BOUNDS;
	file = fopen(text->path, "re");
	if (!file)
		return SOURCE_UNREADABLE;
	state = read_if_built(text, file,
			      is_vouched_for ? DATE_UNKNOWN : build_date(search, place, text->path),
			      search->image, place);
	fclose(file);
	return state;
}

bool source_text_read(struct source_text *text, const struct source_search *search,
		      const struct source_line *place)
{
	char *compiled = compiled_path(place);
	char real[PATH_MAX];
	bool has_moved = compiled && find_moved(search->folder, compiled, real);

	source_text_free(text);
	text->path = compiled;
	if (!compiled || !(has_moved || find_unmoved(place, compiled, real)))
		return compiled != NULL;
	free(compiled);
	text->path = strdup(real);
	if (!text->path)
		return false;
	errno = 0;
	text->state = read_if_allowed(text, search, place, has_moved);
	return !vector_failed(&text->lines) &&
	       (text->state != SOURCE_UNREADABLE || errno != ENOMEM);
}

void source_text_free(struct source_text *text)
{
	free(text->path);
	free(text->characters);
	vector_free(&text->lines);
	memset(text, 0, sizeof(*text));
}

const char *source_text_line(const struct source_text *text, uint32_t line)
{
	return text->state == SOURCE_READ ? line_of(text, line) : NULL;
}

struct error source_problem(enum source_state state, const char *file, const char *option)
{
	struct error problem;

	if (state == SOURCE_FOREIGN)
		error_set(&problem, "%.700s is not named as a source file is", file);
	else if (state == SOURCE_NOT_TEXT)
		error_set(&problem,
			  "%.700s is over 64 MiB, or is neither UTF-8 nor what a byte-order mark "
			  "declares",
			  file);
	else if (state == SOURCE_OUT_OF_BOUNDS)
		error_set(&problem,
			  "%.700s is hidden or outside the current folder; %s admits another", file,
			  option);
	else if (state == SOURCE_NEWER)
		error_set(&problem,
			  "%.700s is newer than the program; if its text is the same, "
			  "name its folder with %s",
			  file, option);
	else if (state == SOURCE_DIFFERENT)
		error_set(&problem,
			  "%.700s is not the text that was built; %s names a folder that has it",
			  file, option);
	else
		error_set(&problem, "cannot read %.700s; %s names a folder to find it in", file,
			  option);
	return problem;
}
