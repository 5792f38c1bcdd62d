#include "tools/analysis/whatif/link_map.h"

#include "support/base/number.h"
#include "support/host/text_file.h"
#include "tools/analysis/common/alloc.h"

enum { MOST_MAP_BYTES = 1 << 30 };

static char *skip_blanks(char *text)
{
	return text + strspn(text, " \t");
}

/* Reads a hexadecimal number, and moves past the blanks after it. */
static bool scan_hex(char **text, uint32_t *value)
{
	struct number number;
	const char *end = strncmp(*text, "0x", 2) == 0
				  ? number_scan(*text, NUMBER_BARE | NUMBER_UNSPACED, &number)
				  : NULL;

	if (!end || !number.is_whole)
		return false;
	*value = (uint32_t)number.whole;
	*text = skip_blanks(*text + (end - *text));
	return true;
}

/* Reads what follows a section's name. An output section has no file. */
static void read_section(struct link_map *map, struct map_entry entry, char *rest)
{
	if (!scan_hex(&rest, &entry.address) || !scan_hex(&rest, &entry.size))
		return;
	entry.file = rest;
	if (entry.kind == MAP_OUTPUT || *rest)
		must_push(&map->entries, entry);
}

/* Reads a line that starts with an address: a symbol, or an assignment. */
static void read_address(struct link_map *map, char *rest)
{
	static const char align[] = ". = ALIGN (";
	struct map_entry entry = { MAP_SYMBOL, .name = NULL };

	if (!scan_hex(&rest, &entry.address))
		return;
	entry.name = rest;
	if (strncmp(rest, align, strlen(align)) == 0) {
		rest += strlen(align);
		entry.kind = MAP_ALIGN;
		if (scan_hex(&rest, &entry.size) && strcmp(rest, ")") == 0)
			must_push(&map->entries, entry);
	} else if (*rest && !strchr(rest, ' ')) {
		must_push(&map->entries, entry);
	}
}

/*
 * An output section's name starts its line, and an input section's follows one blank. After a long
 * name the rest is on the next line. `named` is the section that waits for it.
 */
static void read_line(struct link_map *map, char *line, struct map_entry *named)
{
	char *name = skip_blanks(line), *rest = name + strcspn(name, " \t");
	struct map_entry waiting = *named;

	named->name = NULL;
	if (name - line > 1) {
		if (waiting.name)
			read_section(map, waiting, name);
		else
			read_address(map, name);
	} else if (*name && !memchr(name, '(', (size_t)(rest - name))) {
		struct map_entry entry = { name == line ? MAP_OUTPUT : MAP_INPUT, .name = name };

		if (*rest)
			*rest++ = '\0';
		else
			*named = entry;
		read_section(map, entry, skip_blanks(rest));
	}
}

bool link_map_read(struct link_map *map, const char *path, struct error *err)
{
	struct map_entry named = { 0 };

	map->text = text_file_read(path, "link map", MOST_MAP_BYTES, err);
	if (!map->text)
		return false;
	for (char *rest = map->text; rest;)
		read_line(map, strsep(&rest, "\n"), &named);
	for (size_t i = 0; i < map->entries.count; i++)
		if (map->entries.items[i].kind == MAP_OUTPUT)
			return true;
	return fail(err, "%s is no link map; the linker writes one with -Wl,-Map=FILE", path);
}

void link_map_free(struct link_map *map)
{
	free(map->text);
	vector_free(&map->entries);
}
