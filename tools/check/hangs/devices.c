#include "tools/check/hangs/devices.h"

#include <inttypes.h>
#include <string.h>

#include "support/base/digest.h"
#include "support/base/text.h"
#include "support/host/channel/interposer.h"
#include "tools/machine/inspect/names.h"

/*
 * Whether an event keeps the run alive. A display's refresh does so only while its device awaits
 * input, so that a guest that has drawn its picture and stopped keeps its window.
 */
static bool matters(const struct event *event)
{
	return !event->only_shows || device_awaits_input(event->self);
}

bool nothing_is_due(const struct machine *machine)
{
	const struct event *event = machine->clock.first;

	while (event && !matters(event))
		event = event->next;
	return !event && !cpu_timer_is_armed(machine->cpu);
}

bool devices_are_busy(const struct machine *machine)
{
	for (const struct event *event = machine->clock.first; event; event = event->next)
		if (!cpu_owns_event(machine->cpu, event) && matters(event))
			return true;
	return false;
}

static uint64_t add_field(uint64_t digest, const struct device *device, const struct field *field)
{
	const void *member = (const char *)device + field->offset;
	const struct event *event = member;

	if (field->kind == FIELD_NUMBERS)
		return digest_bytes(digest, member, field->width * field->count);
	return matters(event) ? digest_bytes(digest, &event->when, sizeof(event->when)) : digest;
}

static uint64_t input_taken(const struct device *device)
{
	struct channel_state state;

	if (!device->channel)
		return 0;
	state = channel_state(device->channel);
	return state.progress.total - state.size;
}

static uint64_t varying_state(const struct device *device)
{
	return device->type->digest ? device->type->digest(device) : 0;
}

uint64_t devices_digest(const struct machine *machine)
{
	uint64_t digest = 0;

	for (const struct device *device = machine->devices; device; device = device->next) {
		const uint64_t outside[] = { input_taken(device), varying_state(device) };

		digest = digest_bytes(digest, outside, sizeof(outside));
		for (const struct field *field = device->type->saved; field->name; field++)
			digest = add_field(digest, device, field);
	}
	return digest;
}

uint64_t device_digest_at(const struct machine *machine, uint32_t address)
{
	const struct device *device = inspect_device_at(machine, address);
	uint64_t digest = 0;

	if (!device || device_has_role(device, DEVICE_EXTERNAL))
		return 0;
	/* Hashes whole words for speed: this runs around each read of a loop that may be idle. */
	for (size_t offset = 0; offset + sizeof(digest) <= device->type->size;
	     offset += sizeof(digest)) {
		digest =
			(digest ^ load_le64((const uint8_t *)device + offset)) * 0x9e3779b97f4a7c15;
		digest ^= digest >> 32;
	}
	return (digest ^ varying_state(device)) | 1;
}

uint64_t input_taken_on_line(const struct machine *machine, uint32_t line)
{
	uint64_t taken = 0;

	for (const struct device *device = machine->devices; device; device = device->next)
		if (irq_pic_input(&device->irq) == line)
			taken += input_taken(device);
	return taken;
}

const struct device *device_on_line(const struct machine *machine, uint32_t line)
{
	const struct device *found = NULL;

	for (const struct device *device = machine->devices; device; device = device->next)
		if (irq_pic_input(&device->irq) == line &&
		    (!found || (device->irq.raised && !found->irq.raised)))
			found = device;
	return found;
}

bool device_awaits_input(const struct device *device)
{
	return device->channel && channel_awaited_fd(device->channel) >= 0;
}

static uint32_t offset_in(const struct device *device, uint32_t address)
{
	return address - bus_find(device->wiring->bus, address)->base;
}

bool is_set_by_input(const struct device *device, uint32_t address, uint32_t bits)
{
	return !device->type->input_bits ||
	       bits & device->type->input_bits(device, offset_in(device, address));
}

bool input_could_change_memory(const struct device *device)
{
	return device_awaits_input(device) && device_has_role(device, DEVICE_NETWORK);
}

const char *banked_register_name(const struct machine *machine, uint32_t address)
{
	const struct device *device = inspect_device_at(machine, address);

	if (!device || !device->type->banked_name)
		return NULL;
	return device->type->banked_name(device, offset_in(device, address));
}

struct register_name name_register(const struct machine *machine, uint32_t address, bool is_write)
{
	const struct device *device = inspect_device_at(machine, address);
	const struct region *region = bus_find(&machine->bus, address);
	uint32_t offset = region ? address - region->base : 0;
	const struct device_register *reg = device ? device_find_register(device, offset) : NULL;
	const char *word = reg ? reg->name : "";
	struct register_name name;

	if (is_write && strchr(word, '/'))
		word = strchr(word, '/') + 1;
	if (reg && region)
		snprintf(name.text, sizeof(name.text), "%s.%.*s", region->name,
			 (int)strcspn(word, "/"), word);
	else
		snprintf(name.text, sizeof(name.text), "%s+0x%" PRIx32, region ? region->name : "",
			 offset);
	name.text[text_make_plain(name.text, strlen(name.text), TEXT_NAME)] = '\0';
	return name;
}

static void print_fields(FILE *out, const struct device *device, uint32_t address, uint32_t bits)
{
	const struct device_register *reg =
		device ? device_find_register(device, offset_in(device, address)) : NULL;
	char separator = '.';

	for (const struct bit_field *at = reg ? reg->fields : NULL; at && at->name; at++) {
		if (bits >> at->shift & UINT32_MAX >> (32 - at->width)) {
			fprintf(out, "%c%s", separator, at->name);
			separator = '|';
		}
	}
}

void print_register_bits(FILE *out, const struct machine *machine, uint32_t address, uint32_t bits)
{
	fputs(name_register(machine, address, false).text, out);
	print_fields(out, inspect_device_at(machine, address), address, bits);
	if (bits & (bits - 1))
		fprintf(out, " (bits 0x%" PRIx32 ")", bits);
	else
		fprintf(out, " (bit %d, 0x%" PRIx32 ")", __builtin_ctz(bits), bits);
}

void print_device_access(FILE *out, const struct machine *machine,
			 const struct device_access *access, uint64_t cycle,
			 const char *banked_name)
{
	struct register_name name = name_register(machine, access->address, access->is_write);
	char *dot = strrchr(name.text, '.');

	if (banked_name && dot)
		snprintf(dot, (size_t)(name.text + sizeof(name.text) - dot), ".%s", banked_name);
	fprintf(out, "%12" PRIu64 " 0x%08" PRIx32 " %-5s 0x%08" PRIx32 " %-18s 0x%0*" PRIx32 " ",
		cycle, access->pc, access->is_write ? "write" : "read", access->address, name.text,
		2 * (int)access->width, access->value);
	text_put_plain(out, inspect_code_name(machine, access->pc).text);
}
