/* Makes banks from `section registers`, and gives each the `section register`s that lie in it. */
#include <inttypes.h>

#include "peripheral/bank/internal.h"
#include "support/config/edit.h"

#define MASK_KEY(key) NUMBER_KEY(key, 0, 0, UINT32_MAX)

/* These keys are read by number, since an SVD file makes thousands of registers. */
enum register_key {
	REGISTER_NAME,
	REGISTER_ADDRESS,
	REGISTER_WIDTH,
	REGISTER_RESET,
	REGISTER_ALWAYS_SET,
	REGISTER_READ_ONLY,
	REGISTER_SELF_CLEARING,
	REGISTER_WRITE_ONE_CLEARS,
	REGISTER_READ_CLEARS,
	REGISTER_READS_FROM,
	REGISTER_COUNTS,
	REGISTER_FIELDS
};

const struct config_key bank_register_keys[] = {
	[REGISTER_NAME] = { TEXT_KEY("name") },
	[REGISTER_ADDRESS] = { MASK_KEY("address") },
	[REGISTER_WIDTH] = { POWER_OF_TWO_KEY("width", WIDTH_32, WIDTH_8, WIDTH_32) },
	[REGISTER_RESET] = { MASK_KEY("reset") },
	[REGISTER_ALWAYS_SET] = { MASK_KEY("always_set") },
	[REGISTER_READ_ONLY] = { MASK_KEY("read_only") },
	[REGISTER_SELF_CLEARING] = { MASK_KEY("self_clearing") },
	[REGISTER_WRITE_ONE_CLEARS] = { MASK_KEY("write_one_clears") },
	[REGISTER_READ_CLEARS] = { MASK_KEY("read_clears") },
	[REGISTER_READS_FROM] = { MASK_KEY("reads_from") },
	[REGISTER_COUNTS] = { .name = "counts",
			      .type = KEY_FREQUENCY,
			      .min = 1,
			      .max = 10000000000 },
	[REGISTER_FIELDS] = { TEXT_KEY("fields") },
	{ .name = NULL },
};

static uint32_t number_of(const struct section *section, enum register_key key)
{
	return (uint32_t)section->settings[key].number;
}

/* A section, with what it is sorted by. */
struct ranked_section {
	struct section *section;
	uint64_t rank;
};

struct ranked_sections {
	VECTOR_MEMBERS(struct ranked_section);
};

static int compare_ranks(const void *a, const void *b)
{
	uint64_t left = ((const struct ranked_section *)a)->rank;
	uint64_t right = ((const struct ranked_section *)b)->rank;

	return (left > right) - (left < right);
}

/* Lists the enabled sections of a type by one key, and equal ones in their order or its reverse. */
static bool sort_sections(struct ranked_sections *list, const struct config *config,
			  const char *type, const char *key, bool latest_first, struct error *err)
{
	for (struct section *at = config_section(config, type); at; at = section_next_of_type(at)) {
		uint32_t order = (uint32_t)(latest_first ? ~list->count : list->count);

		if (section_is_enabled(at) &&
		    !vector_push(list, (struct ranked_section){
					       at, (uint64_t)section_u32(at, key) << 32 | order }))
			return fail_no_memory(err);
	}
	vector_sort(list, compare_ranks);
	return true;
}

static const char *scan_bit(const char *text, uint32_t *bit)
{
	const char *at = text;

	for (*bit = 0; *at >= '0' && *at <= '9' && *bit < 32; at++)
		*bit = 10 * *bit + (uint32_t)(*at - '0');
	return at > text ? at : NULL;
}

/* Reads "NAME[7:4]" or "NAME[3]", and ends the name in place. Returns what follows, or NULL. */
static char *scan_field(char *text, enum width width, struct bit_field *field)
{
	char *bracket = text + strcspn(text, "[ \t,");
	uint32_t high = 0, low;
	const char *end = bracket > text && *bracket == '[' ? scan_bit(bracket + 1, &high) : NULL;

	low = high;
	if (end && *end == ':')
		end = scan_bit(end + 1, &low);
	if (!end || *end != ']' || low > high || high >= 8 * width)
		return NULL;
	*bracket = '\0';
	*field = (struct bit_field){ text, (uint8_t)low, (uint8_t)(high - low + 1) };
	return text + (end + 1 - text);
}

static bool read_fields(struct bank_register *reg, struct error *err)
{
	const struct setting *setting = &reg->section->settings[REGISTER_FIELDS];
	size_t most = 1;
	struct bit_field *field;
	char *at;

	if (!setting->text)
		return true;
	for (const char *letter = setting->text; *letter; letter++)
		most += *letter == '[';
	field = reg->fields =
		calloc_or_fail(most * sizeof(*field) + strlen(setting->text) + 1, err);
	if (!field)
		return false;
	at = memcpy(field + most, setting->text, strlen(setting->text));
	while (at && *(at += strspn(at, " \t,")))
		at = scan_field(at, reg->width, field++);
	return at ||
	       fail(err,
		    "%s: register.fields must be like \"LOCK[28] N[12:8]\", with bits below %d",
		    setting->origin, 8 * reg->width);
}

static bool check_masks(const struct section *section, enum width width, struct error *err)
{
	for (enum register_key key = REGISTER_RESET; key <= REGISTER_READ_CLEARS; key++)
		if (number_of(section, key) > width_mask(width))
			return fail(err, "%s: register.%s has more than the register's %d bits",
				    section->settings[key].origin, bank_register_keys[key].name,
				    8 * width);
	return true;
}

static bool add_register(struct bank *bank, struct section *section, struct error *err)
{
	const uint32_t address = number_of(section, REGISTER_ADDRESS);
	const struct bank_register reg = {
		.section = section,
		.offset = address - bank->dev.region->base,
		.width = number_of(section, REGISTER_WIDTH),
		.reset = number_of(section, REGISTER_RESET),
		.always_set = number_of(section, REGISTER_ALWAYS_SET),
		.read_only = number_of(section, REGISTER_READ_ONLY),
		.self_clearing = number_of(section, REGISTER_SELF_CLEARING),
		.write_one_clears = number_of(section, REGISTER_WRITE_ONE_CLEARS),
		.read_clears = number_of(section, REGISTER_READ_CLEARS),
		.has_source = section->settings[REGISTER_READS_FROM].origin != NULL,
		.source = number_of(section, REGISTER_READS_FROM) - bank->dev.region->base,
		.hertz = (uint64_t)section->settings[REGISTER_COUNTS].number,
	};
	const struct bank_register *other = bank_register_at(bank, reg.offset);

	if (address % reg.width)
		return fail(err, "%s: register.address must be a multiple of the width, %d",
			    section_setting(section, "address")->origin, reg.width);
	if (reg.has_source && (reg.source >= bank->dev.region->size || reg.source % reg.width))
		return fail(err,
			    "%s: register.reads_from must be an aligned address in the same bank",
			    section_setting(section, "reads_from")->origin);
	if (other && section->is_imported) {
		section_drop(section);
		return true;
	}
	if (other)
		return fail(err, "%s: this register overlaps the one of %s", section->origin,
			    other->section->origin);
	return check_masks(section, reg.width, err) &&
	       (vector_push(&bank->described, reg) || fail_no_memory(err)) &&
	       read_fields(vector_last(&bank->described), err);
}

static bool place_register(struct section *section, const struct bus *bus, struct error *err)
{
	const uint32_t address = number_of(section, REGISTER_ADDRESS);
	const struct region *region = bus_find(bus, address);

	if (region && region->is_backdrop)
		return add_register(region->self, section, err);
	if (section->is_imported) {
		section_drop(section);
		return true;
	}
	if (region)
		return fail(err, "%s: the register at 0x%08" PRIx32 " lies in %s, which is no bank",
			    section->origin, address, region->name);
	return fail(err, "%s: no `section registers` covers the register at 0x%08" PRIx32,
		    section->origin, address);
}

/* A later section for the same address changes the first, so that a file can amend an import. */
static bool place_registers(const struct ranked_sections *list, const struct bus *bus,
			    struct error *err)
{
	if (list->count > MAX_BANK_REGISTERS)
		return fail(err, "the board has more than %d registers", MAX_BANK_REGISTERS);
	for (size_t i = 0; i < list->count;) {
		const struct ranked_section *first = &list->items[i];

		if (!section_sets(first->section, "address"))
			return fail(err, "%s: a register needs an address", first->section->origin);
		while (++i < list->count && list->items[i].rank >> 32 == first->rank >> 32) {
			section_merge(first->section, list->items[i].section);
			first->section->is_imported &= list->items[i].section->is_imported;
			section_drop(list->items[i].section);
		}
		if (!place_register(first->section, bus, err))
			return false;
	}
	return true;
}

/* A register without a name is called after its offset, in a form that expressions accept. */
static bool name_registers(struct bank *bank, struct config *config, struct error *err)
{
	for (size_t i = 0; i < bank->described.count; i++) {
		const struct bank_register *reg = &bank->described.items[i];
		const char *name = section_text(reg->section, "name", "");

		if (!name[0])
			name = config_keep(config, "R%" PRIX32, reg->offset);
		if (!name || !vector_push(&bank->names,
					  (struct device_register){ name, reg->offset, reg->reset,
								    ~reg->read_only, reg->fields }))
			return fail_no_memory(err);
	}
	if (!vector_push(&bank->names, (struct device_register){ .name = NULL }))
		return fail_no_memory(err);
	bank->dev.registers = bank->names.items;
	return true;
}

/* The bus asks regions in the order of their attachment, so the smallest bank comes first. */
static bool attach_banks(struct device **link, const struct ranked_sections *list,
			 const struct device_wiring *wiring, struct error *err)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct section *section = list->items[i].section;

		if (!section_sets(section, "baseaddr"))
			return fail(err, "%s: a bank of registers needs a baseaddr",
				    section->origin);
		*link = device_create(&bank_type, section, wiring, err);
		if (!*link)
			return false;
		link = &(*link)->next;
	}
	return true;
}

bool banks_create(struct device **link, struct config *config, const struct device_wiring *wiring,
		  struct error *err)
{
	struct ranked_sections banks = { 0 };
	struct ranked_sections registers = { 0 };
	bool good = sort_sections(&banks, config, "registers", "size", true, err) &&
		    attach_banks(link, &banks, wiring, err) &&
		    sort_sections(&registers, config, "register", "address", false, err) &&
		    place_registers(&registers, wiring->bus, err);

	for (struct device *device = *link; good && device; device = device->next)
		good = name_registers((struct bank *)device, config, err);
	config_remove_dropped(config);
	vector_free(&banks);
	vector_free(&registers);
	return good;
}
