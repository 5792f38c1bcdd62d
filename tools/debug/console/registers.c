/* The console's commands that show processor and device registers, with their fields decoded. */
#include <ctype.h>

#include "cpu/isa/spr.h"
#include "tools/debug/console/expression/lookup.h"
#include "tools/debug/console/show.h"
#include "tools/machine/inspect/sprs.h"

static void show_register(struct session *session, const char *name, const struct value *value)
{
	uint32_t word = (uint32_t)value_number(value);
	FILE *out = session->out;

	fprintf(out, "%-10s ", name);
	if (value->lval == LVAL_UNAVAILABLE) {
		fputs("<not saved>\n", out);
		return;
	}
	fprintf(out, "0x%0*" PRIx32, 2 * (int)value->type->size, word);
	if (value->lval == LVAL_GPR)
		fprintf(out, " %11" PRId32, (int32_t)word);
	if (value->lval == LVAL_PC || (value->lval == LVAL_GPR && word >= 0x1000))
		print_label(out, inspect_linked_data(session->machine, word));
	print_fields(out, value->fields, word);
	fputc('\n', out);
}

static bool show_named(struct session *session, const char *name)
{
	struct scope scope = session_scope(session);
	struct value value;

	name += *name == '$';
	if (!isalpha((unsigned char)*name) || !lookup_register(&scope, name, &value))
		return fail_unknown_register(name, session->err);
	show_register(session, name, &value);
	return true;
}

static bool show_numbered(struct session *session, const char *text)
{
	const struct spr_description *spr;
	struct value value;
	uint32_t number;
	char name[32];

	if (!parse_address(session, text, &number))
		return false;
	if (number > SPR_NUMBER_MASK)
		return fail(session->err, "SPRs are numbered up to 0xffff.");
	spr = spr_numbered(number);
	if (spr)
		snprintf(name, sizeof(name), spr->count > 1 ? "%s%" PRIu32 : "%s", spr->name,
			 number - spr->number);
	else
		snprintf(name, sizeof(name), "0x%04" PRIx32, number);
	value = value_of_number(&type_unsigned, cpu_spr(session->machine->cpu, number));
	value.fields = spr ? spr->fields : NULL;
	show_register(session, name, &value);
	return true;
}

static bool show_each(struct session *session, char *arguments)
{
	struct words words;
	bool shown = split_words(session, arguments, &words);

	for (size_t i = 0; shown && i < words.count; i++)
		shown = (isdigit((unsigned char)*words.each[i]) ? show_numbered : show_named)(
			session, words.each[i]);
	return shown;
}

bool show_registers(struct session *session, char *arguments)
{
	char name[8];

	if (*arguments)
		return show_each(session, arguments);
	for (uint32_t i = 0; i < GPR_COUNT; i++) {
		snprintf(name, sizeof(name), "r%" PRIu32, i);
		show_named(session, name);
	}
	return show_named(session, "pc") && show_named(session, "sr");
}

/* Of a numbered family of SPRs, only those that are not zero are shown. */
bool show_sprs(struct session *session, char *arguments)
{
	char name[32];

	if (*arguments)
		return show_each(session, arguments);
	for (const struct spr_description *spr = spr_descriptions; spr->name; spr++) {
		if (spr->count == 1)
			show_named(session, spr->name);
		for (uint32_t i = 0; spr->count > 1 && spr->count < TLB_MAX_SETS && i < spr->count;
		     i++) {
			snprintf(name, sizeof(name), "%s%" PRIu32, spr->name, i);
			if (cpu_spr(session->machine->cpu, spr->number + i))
				show_named(session, name);
		}
	}
	return true;
}

static void show_device(struct session *session, const struct device *device)
{
	fprintf(session->out, "%s at 0x%08" PRIx32 "%s\n", device->region->name,
		device->region->base, device->irq.raised ? ", interrupting" : "");
	for (const struct device_register *reg = device->registers; reg->name; reg++) {
		struct value value = device_register_value(session->machine, device, reg);

		fprintf(session->out, "  +0x%02" PRIx32 " ", reg->offset);
		show_register(session, reg->name, &value);
	}
}

bool show_devices(struct session *session, char *arguments)
{
	const struct device *wanted = lookup_device(session->machine, arguments);

	if (*arguments && !wanted)
		return fail(session->err,
			    "The board has no device %s; 'info map' lists what it has.", arguments);
	if (!session->machine->devices)
		fputs("No devices.\n", session->out);
	for (const struct device *device = session->machine->devices; device; device = device->next)
		if (!wanted || device == wanted)
			show_device(session, device);
	return true;
}
