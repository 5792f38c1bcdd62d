/*
 * What users rely on stays: the library's declarations, which are pinned as this file compiles, and
 * the configuration keys and console commands in interface/names.txt. `--list` prints today's.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peripheral/plugin/orrery_device.h"
#include "testsuite/unit/harness.h"
#include "tools/debug/console/session.h"
#include "tools/libsim/orrery.h"
#include "tools/machine/sections.h"
#include "tools/or1ksim/library/or1ksim.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define HAS_TYPE(value, ...) _Generic(value, __VA_ARGS__ : true, default : false)
#define FUNCTION(result, name, ...) \
	_Static_assert(HAS_TYPE(name, result(*)(__VA_ARGS__)), #name " has changed");
#define MEMBER(tag, name, offset, ...)                                  \
	_Static_assert(HAS_TYPE((struct tag){ 0 }.name, __VA_ARGS__) && \
			       offsetof(struct tag, name) == (offset),  \
		       #tag "." #name " has changed");
#define CONSTANT(name, value) _Static_assert((name) == (value), #name " has changed");
#include "testsuite/interface/library.def"
#include "tools/or1ksim/commands.h"
/* NOLINTEND(bugprone-macro-parentheses) */

/* A line holds one fact, so that a new word or alias changes no old line. */
static void list_key(FILE *out, const char *section, const struct config_key *key)
{
	static const char *const types[] = {
		[KEY_FLAG] = "flag",	       [KEY_NUMBER] = "number",
		[KEY_POWER_OF_TWO] = "power",  [KEY_DURATION] = "duration",
		[KEY_WORD] = "word",	       [KEY_TEXT] = "text",
		[KEY_FREQUENCY] = "frequency",
	};

	fprintf(out, "key %s.%s %s", section, key->name, types[key->type]);
	if (key->type == KEY_WORD)
		fprintf(out, " = %s", key->words[key->initial]);
	else if (key->type != KEY_TEXT)
		fprintf(out, " = %" PRId64, key->initial);
	if (key->min != key->max)
		fprintf(out, " in %" PRId64 "..%" PRId64, key->min, key->max);
	fputc('\n', out);
	if (key->alias)
		fprintf(out, "key %s.%s also %s\n", section, key->name, key->alias);
	for (const char *const *word = key->words; word && *word; word++)
		fprintf(out, "key %s.%s takes %s\n", section, key->name, *word);
}

static void list_section(FILE *out, const struct section_type *type)
{
	fprintf(out, "section %s\n", type->name);
	for (const struct config_key *key = type->keys; key && key->name; key++)
		list_key(out, type->name, key);
	for (const char *const *name = type->ignored_keys; name && *name; name++)
		fprintf(out, "key %s.%s ignored\n", type->name, *name);
}

static void list_commands(FILE *out, const char *kind, const struct command *command)
{
	for (; command->name; command++) {
		fprintf(out, "%s %s\n", kind, command->name);
		for (const char *at = command->aliases; *at; at += strspn(at, " ")) {
			int length = (int)strcspn(at, " ");

			fprintf(out, "%s %s also %.*s\n", kind, command->name, length, at);
			at += length;
		}
	}
}

static void list_names(FILE *out)
{
	struct config config = { 0 };
	struct error err;

	assert_true(define_sections(&config, &err));
	for (size_t i = 0; i < config.type_count; i++)
		list_section(out, config.types[i]);
	config_free(&config);
	for (const struct command_group *group = command_groups; group->title; group++)
		list_commands(out, "command", group->commands);
	for (const struct command_group *group = classic_console.groups; group->title; group++)
		list_commands(out, "command", group->commands);
	list_commands(out, "info", info_commands);
}

static FILE *open_pinned(void)
{
	const char *top = getenv("SRCDIR");
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s/testsuite/interface/names.txt", top ? top : ".");
	file = fopen(path, "r");
	assert_non_null(file);
	return file;
}

static void released_keys_and_console_commands_are_as_they_were(void **state)
{
	char *today = NULL, line[256] = "\n";
	size_t size, checked = 0, lost = 0;
	FILE *out = open_memstream(&today, &size), *pinned = open_pinned();

	(void)state;
	assert_non_null(out);
	fputc('\n', out);
	list_names(out);
	assert_int_equal(fclose(out), 0);
	for (; fgets(line + 1, sizeof(line) - 1, pinned); checked++) {
		if (strstr(today, line))
			continue;
		print_message("removed or changed: %s", line + 1);
		lost++;
	}
	fclose(pinned);
	free(today);
	assert_true(checked > 0);
	assert_int_equal(lost, 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(released_keys_and_console_commands_are_as_they_were),
	};

	if (argc == 2 && strcmp(argv[1], "--list") == 0) {
		list_names(stdout);
		return 0;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
