#include "tools/sim/shorthands.h"

#include <string.h>

#include "support/config/edit.h"

struct meaning {
	const char *option, *section, *key;
};

static const struct meaning meanings[SHORTHAND_COUNT] = {
	[SHORT_UART] = { "--uart", "uart", "channel" },
	[SHORT_NET] = { "--net", "ethernet", "rtx_type" },
	[SHORT_FORWARD] = { "--forward", "ethernet", "forward" },
	[SHORT_PCAP] = { "--pcap", "ethernet", "pcap" },
	[SHORT_APPEND] = { "--append", "linux", "append" },
	[SHORT_INITRD] = { "--initrd", "linux", "initrd" },
	[SHORT_DTB] = { "--dtb", "linux", "dtb" },
	[SHORT_DUMP_DTB] = { "--dump-dtb", "linux", "dump_dtb" },
};

/* In the first section of that name that is enabled. */
static bool assign(struct config *config, const struct meaning *meaning, const char *value,
		   struct error *err)
{
	struct section *section = config_section(config, meaning->section);

	while (section && !section_is_enabled(section))
		section = section_next_of_type(section);
	if (!section)
		return fail(err, "%s: the configuration enables no %s", meaning->option,
			    meaning->section);
	if (!section->origin)
		section->origin = meaning->option;
	return section_assign(config, section, type_find_key(section->type, meaning->key), value,
			      meaning->option, err);
}

/* Unlike the key, the option can name the interface too. */
static bool choose_network(struct config *config, const char *value, struct error *err)
{
	static const struct meaning interface = { "--net", "ethernet", "tap_dev" };

	if (strncmp(value, "tap:", 4) == 0)
		return assign(config, &meanings[SHORT_NET], "tap", err) &&
		       assign(config, &interface, value + 4, err);
	for (const char *const *word = NAMES("slirp", "user", "tap", "file", "none"); *word; word++)
		if (strcmp(*word, value) == 0)
			return assign(config, &meanings[SHORT_NET], value, err);
	return fail(err, "--net cannot be \"%s\"; it must be slirp, tap:NAME, file or none", value);
}

bool shorthands_apply(struct config *config, const char *const values[SHORTHAND_COUNT],
		      struct error *err)
{
	if (values[SHORT_FORWARD] && !values[SHORT_NET] &&
	    !assign(config, &(struct meaning){ "--forward", "ethernet", "rtx_type" }, "slirp", err))
		return false;
	for (size_t i = 0; i < SHORTHAND_COUNT; i++)
		if (values[i] && !(i == SHORT_NET ? choose_network(config, values[i], err)
						  : assign(config, &meanings[i], values[i], err)))
			return false;
	return true;
}
