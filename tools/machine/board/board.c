#include "tools/machine/board/board.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "support/host/text_file.h"
#include "tools/machine/board/importer.h"
#include "tools/machine/boot/device_tree.h"

enum { MAX_BOARD_BYTES = 4 << 20 };

/* The assembler builds the files in as strings. Makefile.in has the dependencies. */
#define BOARD(symbol, name)                                                       \
	extern const char symbol##_board[];                                       \
	__asm__(".pushsection .rodata\n" #symbol "_board:\n"                      \
		".incbin \"tools/machine/board/shipped/" name ".cfg\"\n.byte 0\n" \
		".popsection");
#include "tools/machine/board/shipped/boards.def"
#undef BOARD

static const struct shipped_board {
	const char *name, *text;
} shipped_boards[] = {
#define BOARD(symbol, name) { name, symbol##_board },
#include "tools/machine/board/shipped/boards.def"
#undef BOARD
	{ NULL, NULL },
};

const char *board_name(size_t index)
{
	return shipped_boards[index].name;
}

static const struct shipped_board *find_shipped(const char *name)
{
	const struct shipped_board *board = shipped_boards;

	while (board->name && strcasecmp(board->name, name) != 0)
		board++;
	return board->name ? board : NULL;
}

bool board_is_shipped(const char *name)
{
	return find_shipped(name) != NULL;
}

static bool refuse_unopened(const char *board, struct error *err)
{
	const int error = errno;
	struct error names = { "" };

	if (error != ENOENT || strpbrk(board, "/."))
		return fail(err, "cannot open the board %s: %s", board, strerror(error));
	for (size_t i = 0; board_name(i); i++)
		snprintf(names.message + strlen(names.message),
			 sizeof(names.message) - strlen(names.message), "%s, ", board_name(i));
	return fail(err, "no board is named \"%.80s\"; --board takes %sLiteX's csr.json or a .dtb",
		    board, names.message);
}

static bool read_contents(const char *path, struct bytes *contents, struct error *err)
{
	FILE *file = fopen(path, "re");
	uint8_t *room;
	bool good;

	if (!file)
		return refuse_unopened(path, err);
	room = bytes_reserve(contents, MAX_BOARD_BYTES + 1);
	if (room)
		contents->size = fread(room, 1, MAX_BOARD_BYTES + 1, file);
	good = room ? !ferror(file) ||
			       fail(err, "cannot read the board %s: %s", path, strerror(errno))
		    : fail_no_memory(err);
	fclose(file);
	return good && (contents->size <= MAX_BOARD_BYTES ||
			fail(err, "%s: a board's file cannot be over %d MiB long", path,
			     MAX_BOARD_BYTES >> 20));
}

/* Files that users may well take for a board. */
static const char *advice_for(const char *text)
{
	if (strstr(text, "/dts-v1/"))
		return "compile it with dtc -O dtb";
	if (strstr(text, "csr_base,"))
		return "have LiteX write that with --csr-json";
	if (text[0] == '<')
		return "an SVD file goes with --svd";
	return "a configuration goes with -f";
}

static void import_text(struct importer *importer, struct cursor contents)
{
	struct bytes decoded = { 0 };
	struct error why;

	if (text_decode(contents, &decoded, &why)) {
		const char *text = (const char *)decoded.data;
		const char *start = text + strspn(text, " \t\n");

		if (*start == '{' || strstr(text, "\"csr_bases\""))
			litex_import(importer, text);
		else
			import_fail(
				importer,
				"this is neither a compiled device tree nor LiteX's csr.json; %s",
				*start ? advice_for(start) : "it is empty");
	} else {
		import_fail(
			importer, "%s",
			decoded.failed
				? "out of memory"
				: "this is neither a compiled device tree nor LiteX's csr.json");
	}
	bytes_free(&decoded);
}

bool board_import(struct config *config, const char *board, struct error *err)
{
	const struct shipped_board *shipped = find_shipped(board);
	struct importer importer;
	struct bytes contents = { 0 };
	struct error name;

	error_set(&name, shipped ? "%s board" : "%s", shipped ? shipped->name : board);
	importer = importer_start(config, name.message, err);
	if (shipped)
		import_sections(&importer, shipped->text);
	else if (!read_contents(board, &contents, err))
		importer.failed = true;
	else if (contents.size >= 4 && load_be32(contents.data) == DEVICE_TREE_MAGIC)
		device_tree_import(&importer, cursor_over(&contents));
	else
		import_text(&importer, cursor_over(&contents));
	bytes_free(&contents);
	return !importer.failed;
}

/* Whether a file's section means the imported one: by its address, else its name, else its type. */
static bool amends(const struct section *section, const struct section *imported)
{
	if (section_sets(section, "baseaddr"))
		return section_number(section, "baseaddr") == section_number(imported, "baseaddr");
	return !section_has_key(section, "name") || !section_sets(section, "name") ||
	       strcasecmp(section_text(section, "name", ""), section_text(imported, "name", "")) ==
		       0;
}

bool board_amend(struct config *config, const char *path, struct error *err)
{
	struct section *const last_imported = config->last;

	if (!config_read_file(config, path, err))
		return false;
	for (struct section *section = last_imported->next; section; section = section->next) {
		struct section *imported = section_has_key(section, "baseaddr")
						   ? config_section(config, section->type->name)
						   : NULL;

		while (imported && imported->is_imported && !amends(section, imported))
			imported = section_next_of_type(imported);
		if (imported && imported->is_imported) {
			section_merge(imported, section);
			section_drop(section);
		}
	}
	config_remove_dropped(config);
	return true;
}

/* An import gives each peripheral a bank, in whose first word its model begins if it has one. */
static bool is_visible(const struct bus *bus, const struct region *bank)
{
	return bus_find(bus, bank->base) == bank &&
	       bus_find(bus, bank->base + WIDTH_32 - 1) == bank;
}

void board_list_banks(const struct machine *machine)
{
	enum { MOST_LISTED = 24 };
	struct error names = { "" };
	uint32_t count = 0;

	for (const struct device *device = machine->devices; device; device = device->next) {
		const struct region *region = device->region;
		size_t length = strlen(names.message);

		if (region->is_backdrop && device->section->is_imported &&
		    is_visible(&machine->bus, region) && count++ < MOST_LISTED)
			snprintf(names.message + length, sizeof(names.message) - length, "%s%.30s",
				 length ? ", " : "", region->name);
	}
	if (count > MOST_LISTED)
		report_notice(&machine->setup.config->reporter,
			      "without a model, so only banks of registers: %s and %u more",
			      names.message, count - MOST_LISTED);
	else if (count)
		report_notice(&machine->setup.config->reporter,
			      "without a model, so only banks of registers: %s", names.message);
}
