/* libdw does not give a file's MD5, so the line table's header (DWARF 5, 6.2.4) is read here. */
#include "support/image/built_source.h"

#include "support/base/bits.h"
#include "support/base/bytes.h"
#include "support/image/internal.h"

/* From libiberty, whose md5.h is not installed. Returns 0 on success. */
int md5_stream(FILE *stream, void *digest);

/* The offsets are those of the 32-bit format. */
enum { MD5_BYTES = 16, VERSION_AT = 4, OPCODE_BASE_AT = 17 };

static bool find_unit(struct image *image, const struct source_line *place, Dwarf_Die *unit)
{
	return place->unit && image_dwarf(image) &&
	       libdw.dwarf_offdie(image->dwarf, place->unit, unit);
}

static void skip_form(struct cursor *from, uint64_t form)
{
	static const uint8_t sizes[] = {
		[DW_FORM_data1] = 1,	 [DW_FORM_data2] = 2,	[DW_FORM_data4] = 4,
		[DW_FORM_data8] = 8,	 [DW_FORM_data16] = 16, [DW_FORM_strp] = 4,
		[DW_FORM_line_strp] = 4,
	};

	if (form < ARRAY_LENGTH(sizes) && sizes[form])
		cursor_take(from, sizes[form]);
	else if (form == DW_FORM_string && from->left)
		cursor_take(from, strnlen((const char *)from->at, from->left) + 1);
	else if (form == DW_FORM_udata)
		cursor_number(from);
	else if (form == DW_FORM_block)
		cursor_counted(from);
	else
		cursor_fail(from);
}

/* Reads past a table of folders or files. Returns the MD5 of the wanted entry, or NULL. */
static const uint8_t *read_entries(struct cursor *from, size_t wanted)
{
	const uint8_t *field_count = cursor_take(from, 1), *md5 = NULL;
	struct cursor formats = *from;
	uint32_t count;

	for (uint32_t i = 0; field_count && i < 2U * *field_count; i++)
		cursor_number(from);
	count = cursor_at_most(from, from->left);
	for (uint32_t entry = 0; field_count && entry < count && !from->failed; entry++) {
		struct cursor format = formats;

		for (uint32_t i = 0; i < *field_count; i++) {
			uint64_t content = cursor_number(&format);
			uint64_t form = cursor_number(&format);

			if (entry == wanted && content == DW_LNCT_MD5 && form == DW_FORM_data16)
				md5 = from->at;
			skip_form(from, form);
		}
	}
	return from->failed ? NULL : md5;
}

static const uint8_t *md5_of_entry(struct cursor table, size_t entry)
{
	static const uint8_t unknown[MD5_BYTES]; /* what GNU as writes for a file without one */
	const uint8_t *head = cursor_take(&table, OPCODE_BASE_AT + 1), *md5;

	if (!head || load_be16(head + VERSION_AT) != 5 || !head[OPCODE_BASE_AT])
		return NULL;
	cursor_take(&table, head[OPCODE_BASE_AT] - 1U);
	read_entries(&table, SIZE_MAX);
	md5 = read_entries(&table, entry);
	return md5 && memcmp(md5, unknown, MD5_BYTES) != 0 ? md5 : NULL;
}

/* Tries each line-table entry for the file: the unit's main file, for one, has several. */
static const uint8_t *find_md5(struct image *image, const struct source_line *place)
{
	const uint8_t *md5 = NULL;
	Dwarf_Attribute attribute;
	struct cursor table;
	Dwarf_Files *files;
	Dwarf_Word offset;
	Dwarf_Die unit;
	size_t count;

	if (!find_unit(image, place, &unit) || !image_unit_files(image, &unit, &files, &count) ||
	    libdw.dwarf_formudata(libdw.dwarf_attr(&unit, DW_AT_stmt_list, &attribute), &offset) !=
		    0)
		return NULL;
	table = image_dwarf_bytes(image, ".debug_line");
	cursor_take(&table, offset);
	for (size_t i = 0; !md5 && i < count; i++) {
		const char *name = libdw.dwarf_filesrc(files, i, NULL, NULL);

		if (name && strcmp(name, place->file) == 0)
			md5 = md5_of_entry(table, i);
	}
	return md5;
}

enum checksum_verdict image_compare_source(struct image *image, const struct source_line *place,
					   FILE *stream)
{
	const uint8_t *built = find_md5(image, place);
	uint32_t found[MD5_BYTES / sizeof(uint32_t)];

	if (!built)
		return CHECKSUM_ABSENT;
	return md5_stream(stream, found) == 0 && memcmp(found, built, MD5_BYTES) == 0
		       ? CHECKSUM_SAME
		       : CHECKSUM_DIFFERENT;
}

bool image_test_code_lines(struct image *image, const struct source_line *place,
			   code_line_test *test, const void *self)
{
	Dwarf_Lines *rows;
	Dwarf_Die unit;
	size_t count;
	bool is_assembly;

	if (!find_unit(image, place, &unit) || !image_unit_rows(image, &unit, &rows, &count))
		return true;
	is_assembly = unit_is_assembly(&unit);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = libdw.dwarf_onesrcline(rows, i);
		const char *file = libdw.dwarf_linesrc(row, NULL, NULL);
		int line;

		if (file && strcmp(file, place->file) == 0 && libdw.dwarf_lineno(row, &line) == 0 &&
		    line > 0 && !test(self, (uint32_t)line, is_assembly))
			return false;
	}
	return true;
}
