/* Numbers and names for what is found in the guest. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/internal.h"

const char *guest_text(struct guest *guest, const char *format, ...)
{
	uint32_t number = INTERN_FAILED;
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = must_vasprintf(format, arguments);
	va_end(arguments);
	if (text)
		number = intern(&guest->texts, text, strlen(text) + 1);
	free(text);
	guest->out_of_memory |= number == INTERN_FAILED;
	return number == INTERN_FAILED ? "" : intern_data(&guest->texts, number);
}

uint32_t guest_count(const struct guest *guest, enum guest_entity entity)
{
	return LIST_COUNT(const char *, guest->names[entity]);
}

const char *guest_name(const struct guest *guest, enum guest_entity entity, uint32_t number)
{
	return number < guest_count(guest, entity)
		       ? LIST_ITEMS(const char *, guest->names[entity])[number]
		       : "";
}

uint32_t guest_add_name(struct guest *guest, enum guest_entity entity, const char *name)
{
	bytes_append(&guest->names[entity], &name, sizeof(name));
	guest->out_of_memory |= guest->names[entity].failed;
	return guest->names[entity].failed ? 0 : guest_count(guest, entity) - 1;
}

void guest_rename(struct guest *guest, enum guest_entity entity, uint32_t number, const char *name)
{
	if (number)
		LIST_ITEMS(const char *, guest->names[entity])[number] = name;
}

uint32_t *guest_counter(struct guest *guest, struct keyed_list *counters, const void *key,
			size_t size)
{
	uint32_t *counter = keyed_item(counters, key, size, sizeof(*counter));

	guest->out_of_memory |= !counter;
	return counter;
}

const struct symbol *guest_function(const struct guest *guest, uint32_t pc)
{
	return guest->image ? image_function_at(guest->image, pc) : NULL;
}

const char *guest_function_name(struct guest *guest, uint32_t pc)
{
	const struct symbol *function = guest_function(guest, pc);

	return function ? function->name : guest_text(guest, "0x%08" PRIx32, pc);
}
