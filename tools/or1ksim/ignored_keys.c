#include "tools/or1ksim/ignored_keys.h"

#include <stdio.h>
#include <string.h>

#include "support/config/edit.h"
#include "tools/machine/sections.h"

struct key_list {
	char text[768];
	size_t count;
};

static void add_once(struct key_list *list, const struct section *section,
		     const struct config_key *key)
{
	size_t length = strlen(list->text);
	char name[64];

	snprintf(name, sizeof(name), "%s.%s", section->type->name, key->name);
	if (!strstr(list->text, name))
		snprintf(list->text + length, sizeof(list->text) - length, "%s%s",
			 list->count++ ? ", " : "", name);
}

/* A negative write delay is not reported: it makes a ROM, which works in every timing model. */
static bool is_changed(const struct config_key *key, const struct setting *setting)
{
	return setting->number != key->initial && (key->min >= 0 || setting->number > 0);
}

static struct key_list list_changed_keys(const struct config *config, uint32_t traits)
{
	struct key_list list = { .count = 0 };

	for (const struct section *section = config->first; section; section = section->next) {
		const struct config_key *keys = section->type->keys;

		for (size_t i = 0; keys[i].name; i++)
			if (keys[i].traits & traits && section_is_enabled(section) &&
			    is_changed(&keys[i], &section->settings[i]))
				add_once(&list, section, &keys[i]);
	}
	return list;
}

/*
 * Whether a unit that is off by default had keys set, but not `enabled`. The many copies of
 * or1ksim's sample file do that to VAPI on purpose.
 */
static bool was_left_off(const struct section *section)
{
	return section->origin && !section->type->unsupported && !section_is_enabled(section) &&
	       !section_sets(section, "enabled") && strcmp(section->type->name, "VAPI") != 0;
}

void report_unbuilt(const struct config *config)
{
	struct key_list list = list_changed_keys(config, KEY_UNSUPPORTED);

	for (const struct section *section = config->first; section; section = section->next) {
		if (section->type->unsupported && section_is_enabled(section))
			report_warning(&config->reporter,
				       "%s: Orrery does not model %s yet; the section is ignored",
				       section->origin, section->type->name);
		else if (was_left_off(section))
			report_warning(&config->reporter,
				       "%s: section %s has no effect without enabled = 1",
				       section->origin, section->type->name);
	}
	if (list.count)
		report_warning(&config->reporter, "%s %s no effect in Orrery yet", list.text,
			       list.count == 1 ? "has" : "have");
}

static void add_if_changed(struct key_list *list, const struct section *section, const char *name)
{
	const struct config_key *key = type_find_key(section->type, name);

	if (section_is_enabled(section) && is_changed(key, section_setting(section, name)))
		add_once(list, section, key);
}

static void report_delays_of_l2(const struct config *config)
{
	struct key_list list = { .count = 0 };

	add_if_changed(&list, config_section(config, "l2"), "missdelay");
	add_if_changed(&list, config_section(config, "l2"), "writebackdelay");
	if (list.count)
		report_warning(&config->reporter,
			       "%s %s no effect, since section sdram times the L2's misses",
			       list.text, list.count == 1 ? "has" : "have");
}

void report_untimed_keys(const struct config *config)
{
	int64_t model = section_number(config_section(config, "cpu"), "timing");
	struct key_list list =
		list_changed_keys(config, KEY_ANY_TIMING & ~timing_models[model]->keys);

	if (model == MODEL_OR1200)
		add_if_changed(&list, config_section(config, "cpu"), "sbuf_len");
	if (list.count)
		report_warning(&config->reporter, "%s %s no effect in the %s timing model",
			       list.text, list.count == 1 ? "has" : "have",
			       timing_model_names[model]);
	if (timing_models[model]->keys & KEY_SYSTEM &&
	    section_is_enabled(config_section(config, "sdram")))
		report_delays_of_l2(config);
}
