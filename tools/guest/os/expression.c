#include "tools/guest/os/expression.h"

static void watch(struct watched_words *watched, const uint8_t *place)
{
	for (uint32_t i = 0; i < watched->count && i < MAX_WATCHED_WORDS; i++)
		if (watched->places[i] == place)
			return;
	for (uint32_t i = watched->count; i < MAX_WATCHED_WORDS; i++) {
		watched->places[i] = place;
		watched->values[i] = load_le32(place);
	}
	watched->count++;
}

/* Reads whole words, which are what is watched. Of more than eight bytes, gives the last eight. */
static uint64_t read_number(const struct os_reading *reading, uint32_t address, uint32_t size)
{
	const struct os_guest *guest = reading->guest;
	uint32_t skipped = address % 4, span = (skipped + size + 3) & ~3U;
	const uint8_t *bytes = address ? guest->locate(guest->self, address - skipped, span) : NULL;
	uint64_t number = 0;

	for (uint32_t i = 0; bytes && reading->watched && i < span; i += 4)
		watch(reading->watched, bytes + i);
	for (uint32_t i = 0; bytes && i < size; i++)
		number = number << 8 | bytes[skipped + i];
	return number;
}

uint32_t os_path_address(const struct os_reading *reading, const struct os_path *path,
			 uint32_t base, uint32_t element)
{
	uint32_t address = (path->is_static ? 0 : base) + path->offsets[0] + element * path->stride;

	if (path->cores && os_core(reading->guest) >= path->cores)
		return 0;
	if (path->cores)
		address += os_core(reading->guest) * path->core_stride;
	for (uint32_t i = 1; i <= path->pointers; i++) {
		address = (uint32_t)read_number(reading, address, 4);
		if (!address)
			return 0;
		address += path->offsets[i];
	}
	return path->type ? address : 0;
}

uint32_t os_path_value(const struct os_reading *reading, const struct os_path *path, uint32_t base,
		       uint32_t element)
{
	const struct data_type *type = path->type;
	uint32_t address = os_path_address(reading, path, base, element), bits, size;
	uint64_t number;

	if (!address || type->element || type->member_count)
		return address;
	bits = path->bits ? path->bits : 8 * type->size;
	size = path->bits ? (path->first_bit + bits + 7) / 8 : type->size;
	if (!size || size > sizeof(number))
		return 0;
	number = read_number(reading, address, size);
	if (path->bits)
		number >>= 8 * size - path->first_bit - bits;
	if (bits >= 32)
		return (uint32_t)number;
	number &= (1U << bits) - 1;
	return type->kind == TYPE_SIGNED ? sign_extend((uint32_t)number, bits) : (uint32_t)number;
}

static uint32_t apply(const struct os_term *term, uint32_t value)
{
	switch (term->operation) {
	case OS_EQUAL:
		return value - term->operand < term->span;
	case OS_UNEQUAL:
		return value - term->operand >= term->span;
	case OS_AND:
		return value & term->operand;
	case OS_PLUS:
		return value + term->operand;
	case OS_TIMES:
		return value * term->operand;
	default:
		return value;
	}
}

/* Of several elements, gives the first result that is not 0. */
uint32_t os_term_value(const struct os_reading *reading, const struct os_term *term, uint32_t base)
{
	uint32_t result = 0;

	for (uint32_t i = 0; i < term->path.count && !result; i++)
		result = apply(term, os_path_value(reading, &term->path, base, i));
	return result;
}

bool os_condition_holds(const struct os_reading *reading, const struct os_condition *condition,
			uint32_t base)
{
	bool holds = true;

	for (const struct os_term *at = condition->items; at < vector_end(condition); at++) {
		holds = holds && os_term_value(reading, at, base);
		if (at->ends_alternative && holds)
			return true;
		holds |= at->ends_alternative;
	}
	return false;
}

void os_path_text(const struct os_reading *reading, const struct os_path *path, uint32_t base,
		  uint32_t element, char text[OS_NAME_BYTES])
{
	uint32_t address = os_path_value(reading, path, base, element);

	text[0] = '\0';
	if (address)
		os_read_text(reading->guest, address, text,
			     path->type->element ? min_u64(path->type->size + 1ULL, OS_NAME_BYTES)
						 : OS_NAME_BYTES);
}
