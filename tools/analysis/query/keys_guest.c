/* The keys that the guest tracker answers. */
#include "support/trace/block.h"
#include "tools/analysis/guest/places.h"
#include "tools/analysis/query/scene.h"

typedef struct place place_finder(struct guest *guest, uint32_t address, uint32_t flags);

/* The flags of a block whose data accesses are translated as this access is. */
static uint32_t flags_of(const struct access *access)
{
	uint32_t flags = access->block->flags;

	if (access->bits != ACCESS_INSN)
		return flags;
	return flags & BLOCK_IMMU ? flags | BLOCK_DMMU : flags & ~(uint32_t)BLOCK_DMMU;
}

static struct place find(const struct scene *scene, struct access *access, place_finder *finder)
{
	struct place place = finder(scene->guest, access->address, flags_of(access));
	uint32_t offset = access->address - place.first;

	reach_limit(&access->reach[AXIS_ADDRESS], offset, place.size - 1 - offset);
	if (finder != guest_section_at)
		access->watch = (struct watch){ place.watched, place.seen };
	return place;
}

int64_t task_value(struct scene *scene, struct access *access)
{
	(void)scene;
	return access->state.task;
}

int64_t phase_value(struct scene *scene, struct access *access)
{
	(void)scene;
	return access->state.phase;
}

int64_t section_value(struct scene *scene, struct access *access)
{
	return find(scene, access, guest_section_at).number;
}

int64_t object_value(struct scene *scene, struct access *access)
{
	return find(scene, access, guest_object_at).number;
}

int64_t field_value(struct scene *scene, struct access *access)
{
	return find(scene, access, guest_field_at).number;
}

int64_t allocation_value(struct scene *scene, struct access *access)
{
	uint32_t handle = find(scene, access, guest_object_at).block;

	return handle ? guest_heap_block(scene->guest, handle)->site : 0;
}

int64_t size_value(struct scene *scene, struct access *access)
{
	struct place place = find(scene, access, guest_object_at);
	struct guest_object object;

	if (place.block)
		return logarithmic_bucket(guest_heap_block(scene->guest, place.block)->size);
	object = guest_object(scene->guest, place.number);
	return object.kind == OBJECT_GLOBAL ? logarithmic_bucket(object.size) : NO_VALUE;
}

int64_t lifetime_value(struct scene *scene, struct access *access)
{
	uint32_t handle = find(scene, access, guest_object_at).block;

	return handle ? lifetimes_ticket(&scene->lifetimes, handle) : NO_VALUE;
}

int64_t lifetime_settle(struct scene *scene, enum key_id id, int64_t value)
{
	(void)id;
	return lifetimes_exchange(&scene->lifetimes, value);
}

enum guest_noun key_noun(enum key_id id)
{
	static const enum key_id keys[NOUN_COUNT] = {
		[NOUN_TASK] = KEY_TASK,	      [NOUN_PHASE] = KEY_PHASE,
		[NOUN_OBJECT] = KEY_OBJECT,   [NOUN_FIELD] = KEY_FIELD,
		[NOUN_SECTION] = KEY_SECTION, [NOUN_SITE] = KEY_ALLOCATION,
	};
	enum guest_noun noun = 0;

	while (noun < NOUN_COUNT && keys[noun] != id)
		noun++;
	return noun;
}

int64_t noun_settle(struct scene *scene, enum key_id id, int64_t value)
{
	return vocabulary_learn(&scene->vocabularies[id],
				guest_name(scene->guest, key_noun(id), (uint32_t)value));
}
