/* The rows of the line table at which a debugger stops. */
#include "support/image/internal.h"

enum { MAX_PREMATURE_BYTES = 64 };

struct line_rows {
	Dwarf_Die unit;
	Dwarf_Lines *lines;
	size_t count;
};

struct line_row {
	uint64_t address; /* a discarded function's lies beyond 32 bits */
	bool is_statement;
	struct source_line line;
};

static bool read_rows(struct image *image, struct line_rows *rows)
{
	return image_unit_rows(image, &rows->unit, &rows->lines, &rows->count);
}

static struct line_row row_numbered(struct line_rows *rows, size_t index)
{
	Dwarf_Line *line = libdw.dwarf_onesrcline(rows->lines, index);
	const char *file = libdw.dwarf_linesrc(line, NULL, NULL);
	bool begins = false, ends = false;
	Dwarf_Addr address = 0;
	int number = 0;

	libdw.dwarf_lineaddr(line, &address);
	libdw.dwarf_lineno(line, &number);
	libdw.dwarf_linebeginstatement(line, &begins);
	libdw.dwarf_lineendsequence(line, &ends);
	return (struct line_row){ address,
				  begins && !ends && address < UINT32_MAX && file && number > 0,
				  { .file = file, .line = (uint32_t)number } };
}

static size_t count_rows_below(struct line_rows *rows, uint64_t address)
{
	size_t low = 0, high = rows->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (row_numbered(rows, middle).address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool statement_row_at(struct image *image, uint32_t address, struct statement *statement)
{
	struct line_rows rows;
	bool found = false;

	if (!image_unit_at(image, address, &rows.unit) || !read_rows(image, &rows))
		return false;
	for (size_t i = count_rows_below(&rows, address + 1ULL); i--;) {
		struct line_row row = row_numbered(&rows, i);

		if (!found && row.address != address)
			break;
		if (row.is_statement && !found) {
			*statement = (struct statement){
				line_in_unit(&rows.unit, row.line.file, row.line.line), false
			};
			found = true;
		} else if (row.is_statement && row.address != address) {
			statement->continues_line = source_lines_equal(&row.line, &statement->line);
			break;
		}
	}
	return found;
}

static struct inlined_call innermost_call(struct image *image, uint32_t address)
{
	struct inlined_call calls[MAX_INLINED_CALLS];
	size_t count = image_inlined_calls(image, address, calls, MAX_INLINED_CALLS);

	return count ? calls[count - 1] : (struct inlined_call){ 0 };
}

/* GCC may mark an inlined function's first line a little early, in its caller's code. */
static bool is_premature(struct image *image, uint32_t address, const struct source_line *wanted)
{
	struct source_line line;

	for (uint32_t at = address; at - address < MAX_PREMATURE_BYTES; at += 4)
		if (image_line_at(image, at, &line) && source_lines_equal(&line, wanted))
			return at != address && innermost_call(image, at).entry > address &&
			       image_depth_of_line(image, at, wanted) >
				       image_depth_of_line(image, address, wanted);
	return false;
}

bool image_statement_at(struct image *image, uint32_t address, struct statement *statement)
{
	if (statement_row_at(image, address, statement) &&
	    !is_premature(image, address, &statement->line))
		return true;
	*statement = (struct statement){ 0 };
	return innermost_call(image, address).entry == address &&
	       image_line_at(image, address, &statement->line);
}

uint32_t image_body_of(struct image *image, const struct symbol *function)
{
	struct line_rows rows;
	bool past_first = false;

	if (!image_unit_at(image, function->address, &rows.unit) || !read_rows(image, &rows) ||
	    unit_is_assembly(&rows.unit))
		return function->address;
	for (size_t i = count_rows_below(&rows, function->address); i < rows.count; i++) {
		struct line_row row = row_numbered(&rows, i);

		if (row.address - function->address >= function->size)
			break;
		if (row.is_statement && past_first)
			return (uint32_t)row.address;
		past_first |= row.is_statement;
	}
	return function->address;
}

/* Whether `end` is all of the path, or all that follows one of its slashes. */
static bool path_ends_with(const char *path, const char *end)
{
	size_t length = strlen(path), wanted = strlen(end);

	return wanted <= length && strcmp(path + length - wanted, end) == 0 &&
	       (wanted == length || path[length - wanted - 1] == '/');
}

static bool names_file(const char *path, const char *wanted)
{
	return path &&
	       (path_ends_with(path, wanted) || (wanted[0] == '/' && path_ends_with(wanted, path)));
}

static const char *file_in_unit(struct image *image, Dwarf_Die *unit, const char *wanted)
{
	Dwarf_Files *files;
	size_t count;

	if (!image_unit_files(image, unit, &files, &count))
		return NULL;
	while (count--)
		if (names_file(libdw.dwarf_filesrc(files, count, NULL, NULL), wanted))
			return libdw.dwarf_filesrc(files, count, NULL, NULL);
	return NULL;
}

bool image_find_source(struct image *image, const char *file, struct source_line *found)
{
	Dwarf_Die unit;

	for (Dwarf_CU *cursor = NULL; image_next_unit(image, &cursor, &unit);)
		if (file_in_unit(image, &unit, file)) {
			*found = line_in_unit(&unit, file_in_unit(image, &unit, file), 1);
			return true;
		}
	return false;
}

uint32_t image_depth_of_line(struct image *image, uint32_t address, const struct source_line *line)
{
	struct inlined_call calls[MAX_INLINED_CALLS];
	size_t count = image_inlined_calls(image, address, calls, MAX_INLINED_CALLS);
	uint32_t depth = 0;

	while (depth < count && !source_lines_equal(&calls[depth].called_at, line))
		depth++;
	return depth;
}

/* Tells one function or inlined call from all others. */
static uint64_t owner_of(struct image *image, uint32_t address, const struct source_line *line)
{
	struct inlined_call calls[MAX_INLINED_CALLS];
	uint32_t depth = image_depth_of_line(image, address, line);
	const struct symbol *function = image_function_at(image, address);

	image_inlined_calls(image, address, calls, MAX_INLINED_CALLS);
	return (uint64_t)(depth ? calls[depth - 1].identity : 0) << 32 |
	       (function ? function->address : 0);
}

struct line_search {
	struct image *image;
	struct source_line wanted, best;
	uint32_t *addresses;
	size_t count, room;
};

static void consider(struct line_search *search, struct line_rows *rows, const struct line_row *row)
{
	uint32_t address = (uint32_t)row->address;
	Dwarf_Die unit;

	if (!row->is_statement || row->line.line < search->wanted.line ||
	    row->line.line > search->best.line || !names_file(row->line.file, search->wanted.file))
		return;
	/* The rows of discarded assembly code lie where the unit has none. */
	if (!image_unit_at(search->image, address, &unit) || unit.addr != rows->unit.addr)
		return;
	if (row->line.line < search->best.line) {
		search->best = line_in_unit(&rows->unit, row->line.file, row->line.line);
		search->count = 0;
	}
	for (size_t i = 0; i < search->count; i++)
		if (owner_of(search->image, search->addresses[i], &row->line) ==
		    owner_of(search->image, address, &row->line))
			return;
	if (search->count < search->room)
		search->addresses[search->count++] = address;
}

size_t image_line_addresses(struct image *image, struct source_line *line, uint32_t *addresses,
			    size_t room)
{
	struct line_search search = { image, *line, { .line = UINT32_MAX }, NULL, 0, room };
	struct line_rows rows;

	search.addresses = addresses;
	for (Dwarf_CU *cursor = NULL; image_next_unit(image, &cursor, &rows.unit);) {
		if (!file_in_unit(image, &rows.unit, line->file) || !read_rows(image, &rows))
			continue;
		for (size_t i = 0; i < rows.count; i++) {
			struct line_row row = row_numbered(&rows, i);

			consider(&search, &rows, &row);
		}
	}
	if (search.count)
		*line = search.best;
	return search.count;
}
