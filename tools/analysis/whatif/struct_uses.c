#include "tools/analysis/whatif/struct_uses.h"

#include <inttypes.h>

/* No type needs more alignment than a word. */
enum { WORD = 4 };

/* NOLINTBEGIN(misc-no-recursion): types nest, as deeply as image.h lets them */
static uint32_t alignment_of(const struct data_type *type)
{
	uint32_t alignment = 1;

	type = innermost_element(type);
	if (type->kind != TYPE_STRUCT && type->kind != TYPE_UNION)
		return type->size == 1 || type->size == 2 ? type->size : WORD;
	for (size_t i = 0; i < type->member_count; i++)
		alignment = (uint32_t)max_u64(alignment, alignment_of(type->members[i].type));
	return alignment;
}

static char *signature_of(const struct data_type *type)
{
	char *text = must_asprintf("%s %" PRIu32, type->name ? type->name : "", type->size);

	for (size_t i = 0; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];
		char *longer = must_asprintf("%s %s %" PRIu32, text,
					     member->name ? member->name : "", member->offset);

		free(text);
		text = longer;
	}
	return text;
}

static uint32_t shape_of(struct struct_uses *uses, const struct data_type *type,
			 const char *object);

static uint32_t add_shape(struct struct_uses *uses, const struct data_type *type,
			  const char *object)
{
	char *signature = signature_of(type);
	bool is_new = !keyed_at(&uses->shapes, signature, strlen(signature))->size;
	uint32_t number = uses->shapes.latest;

	free(signature);
	if (!is_new)
		return number;
	uses->shapes.items[number] =
		(struct struct_shape){ type->name, must_intern_text(&uses->texts, object), type,
				       .size = type->size };
	for (const struct data_member *at = type->members; at < type->members + type->member_count;
	     at++) {
		char *name = must_asprintf("%s.%s", object, at->name ? at->name : "");
		struct shape_member member = { at->name,
					       at->offset,
					       at->size,
					       alignment_of(at->type),
					       shape_of(uses, at->type, name),
					       at->bits != 0 };

		must_push(&uses->shapes.items[number].members, member);
		free(name);
	}
	return number;
}

/* The members of a union overlap on purpose, so the structs in one are left alone. */
static uint32_t shape_of(struct struct_uses *uses, const struct data_type *type, const char *object)
{
	const struct data_type *element = innermost_element(type);
	const uintptr_t key = (uintptr_t)element;
	uint32_t known, number;

	if (element->kind != TYPE_STRUCT || !element->size || !element->member_count)
		return SHAPE_NONE;
	known = *keyed_at(&uses->shapes_of_types, &key, sizeof(key));
	if (known)
		return known - 1;
	number = add_shape(uses, element, object);
	*keyed_at(&uses->shapes_of_types, &key, sizeof(key)) = number + 1;
	return number;
}
/* NOLINTEND(misc-no-recursion) */

static void add_image(struct struct_uses *uses, struct image *image)
{
	const uintptr_t key = (uintptr_t)image;

	*keyed_at(&uses->images, &key, sizeof(key)) = image;
}

static void look_up(struct struct_uses *uses, struct cached_type *cached, uint32_t address,
		    uint32_t flags)
{
	struct typed_lookup found = guest_type_at(uses->guest, address, flags);
	struct guest_object object = guest_object(uses->guest, found.lookup.number);
	enum object_kind kind = object.kind;

	if (object.image && object.image != uses->images.items[0])
		add_image(uses, object.image);
	*cached = (struct cached_type){ found.lookup, flags, SHAPE_NONE, found.start,
					found.is_array };
	if (found.type)
		cached->shape =
			shape_of(uses, found.type,
				 guest_name(uses->guest, ENTITY_OBJECT, found.lookup.number));
	else if (kind == OBJECT_HEAP || kind == OBJECT_STACK || kind == OBJECT_NONE)
		cached->shape = SHAPE_UNKNOWN;
}

static void note_access(struct struct_uses *uses, struct cached_type *cached, uint32_t address,
			uint32_t position)
{
	struct excerpt *excerpt = &uses->sample->excerpts[uses->sample->count - 1];
	uint32_t offset = address - cached->start;

	if (cached->shape == SHAPE_NONE)
		return;
	if (cached->shape != SHAPE_UNKNOWN) {
		struct struct_shape *shape = &uses->shapes.items[cached->shape];

		if (offset >= shape->size && !cached->is_array) {
			shape->is_overrun = true;
			return;
		}
		offset %= shape->size;
	}
	must_push(&excerpt->typed, (struct typed_access){ position, cached->shape, offset });
}

/* A variable in the running function's own frame has no known type, and is usually no struct. */
static void see_block(void *self, const struct replay_step *step)
{
	struct struct_uses *uses = self;
	const struct trace_block *block = &step->code->block;
	uint32_t first = (uint32_t)uses->sample->builder.last_block, number = 0;

	for (uint32_t i = 0; number < step->code->access_count; i++) {
		struct cached_type *cached = &uses->cached[(block->pc / 4 + i) % CACHED_TYPES];
		uint32_t address;

		if (!block->accesses[i])
			continue;
		address = step->accesses[number++].address;
		if (word_is_based_on_sp(block->words[i]))
			continue;
		if (cached->flags != block->flags ||
		    !data_lookup_is_valid(&cached->lookup, address))
			look_up(uses, cached, address, block->flags);
		note_access(uses, cached, address, first + number - 1);
	}
}

bool struct_uses_attach(struct struct_uses *uses, struct replay *replay, struct run_sample *sample,
			struct error *err)
{
	uses->guest = guest_of(replay, GUEST_OBJECTS, err);
	if (!uses->guest)
		return false;
	guest_want_heap_fields(uses->guest);
	add_image(uses, replay->recording->image);
	uses->sample = sample;
	sample->builder.see_block = see_block;
	sample->builder.watcher = uses;
	return true;
}

void struct_uses_free(struct struct_uses *uses)
{
	for (size_t i = 0; i < uses->shapes.count; i++)
		vector_free(&uses->shapes.items[i].members);
	keyed_free(&uses->shapes);
	keyed_free(&uses->shapes_of_types);
	keyed_free(&uses->images);
	intern_clear(&uses->texts);
}

const struct shape_member *place_member(const struct struct_uses *uses, struct struct_place place)
{
	const struct struct_shape *shape = &uses->shapes.items[place.shape];
	const struct shape_member *first = shape->members.items;

	for (size_t left = shape->members.count; left > 1; left -= left / 2)
		if (first[left / 2].offset <= place.offset)
			first += left / 2;
	return place.offset - first->offset < first->size ? first : NULL;
}

struct struct_place place_inside(const struct struct_uses *uses, struct struct_place place,
				 const struct shape_member *member)
{
	if (!member || member->shape == SHAPE_NONE)
		return (struct struct_place){ SHAPE_NONE, 0 };
	return (struct struct_place){ member->shape,
				      (place.offset - member->offset) %
					      uses->shapes.items[member->shape].size };
}
