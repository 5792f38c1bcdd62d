/* Holds the manual's tables of keys to those of the parser. testsuite/README.md gives their
 * form. */
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peripheral/device.h"
#include "support/config/edit.h"
#include "support/host/text_file.h"
#include "testsuite/unit/harness.h"
#include "tools/machine/sections.h"

enum { MAX_ITEMS = 32, MAX_ROWS = 1024, MAX_PAGE_BYTES = 1 << 20 };

struct list {
	bool is_every_device; /* a key of such a table stands for those devices that have it */
	const char *items[MAX_ITEMS];
	size_t count;
};

/* One key of one section, as a table has it. */
struct row {
	const char *page, *section, *key, *initial, *meaning;
};

struct manual {
	struct config config; /* it also keeps the strings */
	struct row rows[MAX_ROWS];
	size_t count;
};

/* The pieces between the separators, without blanks or backquotes around them. */
static struct list split(struct manual *manual, const char *text, char separator)
{
	struct list list = { 0 };
	const char *end;

	do {
		int length;

		text += strspn(text, " `");
		end = strchrnul(text, separator);
		for (length = (int)(end - text); length && strchr(" `", text[length - 1]);)
			length--;
		assert_true(list.count < MAX_ITEMS);
		list.items[list.count] = config_keep(&manual->config, "%.*s", length, text);
		assert_non_null(list.items[list.count++]);
		text = end + 1;
	} while (*end);
	return list;
}

static struct list sections_of_heading(struct manual *manual, const char *heading)
{
	struct list list = { 0 };

	if (strcmp(heading, "Key") == 0)
		return list;
	heading += strlen("Key of ");
	if (strcmp(heading, "every device") != 0)
		return split(manual, heading, ',');
	for (const struct device_type *const *type = device_types; *type; type++) {
		assert_true(list.count < MAX_ITEMS);
		list.items[list.count++] = (*type)->section.name;
	}
	list.is_every_device = true;
	return list;
}

static void add_row(struct manual *manual, struct row row)
{
	assert_true(manual->count < MAX_ROWS);
	manual->rows[manual->count++] = row;
}

static void read_line(struct manual *manual, const char *page, const struct list *sections,
		      const char *line)
{
	struct list cells = split(manual, line + 1, '|');
	const char *initial = cells.count > 1 ? cells.items[1] : "";
	struct list keys = split(manual, cells.items[0], ',');
	struct list initials = split(manual, initial, ',');

	for (size_t i = 0; i < keys.count; i++) {
		struct list parts = split(manual, keys.items[i], '.');
		struct row row = { page, parts.items[0], parts.items[parts.count - 1],
				   initials.count == keys.count ? initials.items[i] : initial,
				   line };

		if (parts.count > 1 || !sections->count)
			add_row(manual, row);
		for (size_t j = 0; parts.count == 1 && j < sections->count; j++) {
			row.section = sections->items[j];
			if (!sections->is_every_device || j == 0 ||
			    type_find_key(config_find_type(&manual->config, row.section), row.key))
				add_row(manual, row);
		}
	}
}

static void read_page(struct manual *manual, const char *path)
{
	struct error err;
	char *text = text_file_read(path, "page", MAX_PAGE_BYTES, &err);
	const char *page = config_keep(&manual->config, "%s", strrchr(path, '/') + 1);
	struct list sections = { 0 };
	bool in_table = false;

	assert_non_null(text);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (strncmp(line, "| Key ", strlen("| Key ")) == 0 && strstr(line, "| Default |")) {
			sections =
				sections_of_heading(manual, split(manual, line + 1, '|').items[0]);
			in_table = true;
		} else if (line[0] != '|') {
			in_table = false;
		} else if (in_table && line[1] != '-') {
			read_line(manual, page, &sections,
				  config_keep(&manual->config, "%s", line));
		}
	}
	free(text);
}

static int read_manual(void **state)
{
	struct manual *manual = calloc(1, sizeof(*manual));
	const char *top = getenv("SRCDIR");
	struct error err;
	glob_t pages;

	assert_non_null(manual);
	assert_true(define_sections(&manual->config, &err));
	assert_int_equal(glob(config_keep(&manual->config, "%s/doc/{.,*}/*.md", top ? top : ".."),
			      GLOB_BRACE, NULL, &pages),
			 0);
	for (size_t i = 0; i < pages.gl_pathc; i++)
		read_page(manual, pages.gl_pathv[i]);
	globfree(&pages);
	*state = manual;
	return 0;
}

static int free_manual(void **state)
{
	struct manual *manual = *state;

	config_free(&manual->config);
	free(manual);
	return 0;
}

/* The manual lists dev_file0 and dev_file1 once, as `file`. */
static bool stands_for(const struct section_type *type, const char *documented, const char *key)
{
	char name[64];

	for (uint32_t unit = 0; unit < type->units; unit++) {
		snprintf(name, sizeof(name), "dev_%s%" PRIu32, documented, unit);
		if (strcmp(name, key) == 0)
			return true;
	}
	return strcmp(documented, key) == 0;
}

static const struct row *only_row(const struct manual *manual, const struct section_type *type,
				  const char *key)
{
	const struct row *found = NULL;

	for (const struct row *row = manual->rows; row < manual->rows + manual->count; row++) {
		if (strcmp(row->section, type->name) != 0 || !stands_for(type, row->key, key))
			continue;
		if (found)
			fail_msg("%s.%s is in %s and again in %s", type->name, key, found->page,
				 row->page);
		found = row;
	}
	if (!found)
		fail_msg("%s.%s is in no table of the manual", type->name, key);
	return found;
}

static void every_key_is_documented_once(void **state)
{
	const struct manual *manual = *state;

	for (size_t i = 0; i < manual->config.type_count; i++) {
		const struct section_type *type = manual->config.types[i];

		for (const char *const *name = type->ignored_keys; name && *name; name++)
			only_row(manual, type, *name);
		for (const struct config_key *key = type->keys; key->name; key++) {
			const struct row *row = only_row(manual, type, key->name);

			if (key->alias && !strstr(row->meaning, key->alias))
				fail_msg("%s: %s.%s lacks its other name, %s", row->page,
					 type->name, key->name, key->alias);
		}
	}
}

static void every_documented_key_exists(void **state)
{
	const struct manual *manual = *state;

	for (const struct row *row = manual->rows; row < manual->rows + manual->count; row++) {
		const struct section_type *type = config_find_type(&manual->config, row->section);

		if (!type || !(type_find_key(type, row->key) || type_ignores_key(type, row->key)))
			fail_msg("%s: there is no key %s.%s", row->page, row->section, row->key);
	}
}

/* Where the default follows from other keys, the table has 0 and the manual a phrase. */
static bool is_default(struct config *config, const struct section_type *type,
		       const struct config_key *key, const char *text)
{
	struct section *section = config_add_section(config, type, "the manual");
	struct error err;

	assert_non_null(section);
	if (section_assign(config, section, key, text, "the manual", &err))
		return section_number(section, key->name) == key->initial;
	return key->initial == 0 && strchr(text, ' ');
}

/* The parser's tables have no defaults for text. manual.bats looks for those in the code. */
static void every_default_is_true(void **state)
{
	struct manual *manual = *state;

	for (const struct row *row = manual->rows; row < manual->rows + manual->count; row++) {
		const struct section_type *type = config_find_type(&manual->config, row->section);
		const struct config_key *key = type ? type_find_key(type, row->key) : NULL;

		if (key && key->type != KEY_TEXT &&
		    !is_default(&manual->config, type, key, row->initial))
			fail_msg("%s: the default of %s.%s is %" PRId64 ", not \"%s\"", row->page,
				 row->section, row->key, key->initial, row->initial);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_key_is_documented_once),
		cmocka_unit_test(every_documented_key_exists),
		cmocka_unit_test(every_default_is_true),
	};

	return cmocka_run_group_tests(tests, read_manual, free_manual);
}
