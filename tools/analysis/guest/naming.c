/* Gives numbers and names to the guest's tasks, objects and other entities (guest.h). */
#include <stdarg.h>
#include <stdlib.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/internal.h"

const char *guest_text(struct guest *guest, const char *format, ...)
{
	const char *kept;
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = must_vasprintf(format, arguments);
	va_end(arguments);
	kept = must_intern_text(&guest->texts, text);
	free(text);
	return kept;
}

uint32_t guest_count(const struct guest *guest, enum guest_entity entity)
{
	return entity == ENTITY_TASK ? guest->model.tasks.count : guest->names[entity].count;
}

const char *guest_name(const struct guest *guest, enum guest_entity entity, uint32_t number)
{
	if (number >= guest_count(guest, entity))
		return "";
	return entity == ENTITY_TASK ? guest->model.tasks.items[number]->name
				     : guest->names[entity].items[number];
}

uint32_t guest_add_name(struct guest *guest, enum guest_entity entity, const char *name)
{
	must_push(&guest->names[entity], name);
	return guest_count(guest, entity) - 1;
}

void guest_rename(struct guest *guest, enum guest_entity entity, uint32_t number, const char *name)
{
	if (number)
		guest->names[entity].items[number] = name;
}
