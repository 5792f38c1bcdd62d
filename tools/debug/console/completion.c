#include "tools/debug/console/completion.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "tools/machine/inspect/sprs.h"

enum { MAX_LOCALS = 128 };

struct completion {
	const char *word;
	struct completions *matches;
};

/* `kept` is how much of the word comes before the name. */
static void add(const struct completion *completion, size_t kept, const char *name,
		bool in_lower_case)
{
	char *match;

	if (asprintf(&match, "%.*s%s", (int)kept, completion->word, name) < 0)
		return;
	for (char *at = match + kept; in_lower_case && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	if (!vector_push(completion->matches, match))
		free(match);
}

static void offer(const struct completion *completion, const char *name)
{
	if (strncmp(name, completion->word, strlen(completion->word)) == 0)
		add(completion, 0, name, false);
}

static void offer_commands(const struct completion *completion, const struct command *commands)
{
	for (; commands->name; commands++)
		offer(completion, commands->name);
}

/* Offers SPR names in the letter case that the user has begun with. */
static void offer_sprs(const struct completion *completion)
{
	size_t kept = *completion->word == '$';
	const char *start = completion->word + kept;

	for (const struct spr_description *spr = spr_descriptions; spr->name; spr++)
		if (strncasecmp(spr->name, start, strlen(start)) == 0)
			add(completion, kept, spr->name, islower((unsigned char)*start));
}

static void offer_devices(const struct completion *completion, const struct machine *machine)
{
	const char *dot = strchr(completion->word, '.');
	char name[128];

	for (const struct device *device = machine->devices; device; device = device->next) {
		offer(completion, device->region->name);
		for (const struct device_register *reg = device->registers; dot && reg->name;
		     reg++) {
			snprintf(name, sizeof(name), "%s.%s", device->region->name, reg->name);
			offer(completion, name);
		}
	}
}

static void offer_symbols(const struct completion *completion, struct image *image)
{
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count; i++) {
		offer(completion, symbols[i].name);
		if (strcmp(symbols[i].source_name, symbols[i].name) != 0)
			offer(completion, symbols[i].source_name);
	}
}

static void offer_names(const struct completion *completion, struct session *session)
{
	struct scope scope = session_scope(session);
	struct activation activation = scope_activation(&scope);
	struct variable locals[MAX_LOCALS];
	size_t count;
	struct placed_image placed;

	for (struct image_cursor cursor = { 0 };
	     inspect_next_image(session->machine, false, &cursor, &placed);)
		offer_symbols(completion, placed.image);
	count = image_locals(scope.frame->placed.image, &activation, locals, MAX_LOCALS);
	for (size_t i = 0; i < count; i++)
		offer(completion, locals[i].name);
	offer_devices(completion, session->machine);
	if (*completion->word == '$' || isupper((unsigned char)*completion->word))
		offer_sprs(completion);
}

bool find_completions(struct session *session, const char *line, size_t start,
		      struct completions *matches)
{
	const struct completion completion = { line + start, matches };
	const char *rest = line;
	const struct command *command = NULL;
	struct error ignored;
	struct name first;

	if (take_name(&rest, &first) && rest <= completion.word)
		command = find_command(session->groups, first.text, &ignored);
	if (!command || strcmp(command->name, "help") == 0) {
		for (const struct command_group *group = session->groups; group->title; group++)
			offer_commands(&completion, group->commands);
	} else if (strstr(command->arguments, "FILE") || strstr(command->arguments, "FOLDER")) {
		return false;
	} else if (strcmp(command->name, "info") == 0 && skip_blanks(rest) >= completion.word) {
		offer_commands(&completion, info_commands);
		offer_devices(&completion, session->machine);
	} else if (strcmp(command->name, "info") == 0 &&
		   (take_keyword(&rest, "spr") || take_keyword(&rest, "registers"))) {
		offer_sprs(&completion);
	} else {
		offer_names(&completion, session);
	}
	return true;
}
