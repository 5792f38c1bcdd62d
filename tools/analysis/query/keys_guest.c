/* The keys whose values come from guest/guest.h: task, phase, object and the like. */
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/query/key_env.h"

typedef struct data_lookup data_finder(struct guest *guest, uint32_t address, uint32_t flags);

/* The block's flags for a data lookup. For a fetch, BLOCK_DMMU is set as BLOCK_IMMU is. */
static uint32_t flags_of(const struct access *access)
{
	uint32_t flags = access->block->flags;

	if (access->bits != ACCESS_INSN)
		return flags;
	return flags & BLOCK_IMMU ? flags | BLOCK_DMMU : flags & ~(uint32_t)BLOCK_DMMU;
}

static struct data_lookup find(const struct key_env *env, struct access *access,
			       data_finder *finder)
{
	struct data_lookup lookup = finder(env->guest, access->address, flags_of(access));
	uint32_t offset = access->address - lookup.first;

	validity_limit(&access->validity[AXIS_ADDRESS], offset, lookup.size - 1 - offset);
	access->guard = (struct version_guard){ lookup.watched, lookup.seen };
	return lookup;
}

int64_t task_value(struct key_env *env, struct access *access)
{
	(void)env;
	return access->state.task % (1U << STATE_CORE_SHIFT) / VECTOR_SLOTS;
}

static const struct model_task *task_numbered(const struct key_env *env, int64_t number)
{
	return guest_model(env->guest)->tasks.items[number];
}

/* A kernel that has no such numbers gets those of its reader, as in GDB. */
int64_t tid_value(struct key_env *env, struct access *access)
{
	const struct model_thread *thread = task_numbered(env, task_value(env, access))->thread;

	if (!thread)
		return NO_VALUE;
	return guest_model(env->guest)->has_pids ? thread->tid : thread->id;
}

int64_t pid_value(struct key_env *env, struct access *access)
{
	const struct model_thread *thread = task_numbered(env, task_value(env, access))->thread;

	return thread && guest_model(env->guest)->has_pids ? (int64_t)thread->pid : NO_VALUE;
}

int64_t process_finalize(struct key_env *env, enum key_id id, int64_t value)
{
	const char *name = model_process_name(guest_model(env->guest), task_numbered(env, value));

	return dictionary_add(&env->dictionaries[id], name ? name : "(none)");
}

int64_t handler_value(struct key_env *env, struct access *access)
{
	(void)env;
	return access->state.task % VECTOR_SLOTS;
}

int64_t handler_finalize(struct key_env *env, enum key_id id, int64_t value)
{
	return dictionary_add(
		&env->dictionaries[id],
		value ? model_exception_name(guest_model(env->guest), (uint32_t)value << 8)
		      : "(none)");
}

int64_t phase_value(struct key_env *env, struct access *access)
{
	(void)env;
	return access->state.phase;
}

int64_t section_value(struct key_env *env, struct access *access)
{
	return find(env, access, guest_section_at).number;
}

int64_t object_value(struct key_env *env, struct access *access)
{
	return find(env, access, guest_object_at).number;
}

int64_t field_value(struct key_env *env, struct access *access)
{
	return find(env, access, guest_field_at).number;
}

int64_t allocation_value(struct key_env *env, struct access *access)
{
	uint32_t handle = find(env, access, guest_object_at).block;

	return handle ? guest_allocation(env->guest, handle)->site : 0;
}

int64_t size_value(struct key_env *env, struct access *access)
{
	struct data_lookup lookup = find(env, access, guest_object_at);
	struct guest_object object;

	if (lookup.block)
		return logarithmic_bucket(guest_allocation(env->guest, lookup.block)->size);
	object = guest_object(env->guest, lookup.number);
	return object.kind == OBJECT_GLOBAL ? logarithmic_bucket(object.size) : NO_VALUE;
}

int64_t lifetime_value(struct key_env *env, struct access *access)
{
	uint32_t handle = find(env, access, guest_object_at).block;

	return handle ? lifetimes_placeholder(&env->lifetimes, handle) : NO_VALUE;
}

int64_t lifetime_finalize(struct key_env *env, enum key_id id, int64_t value)
{
	(void)id;
	return lifetimes_resolve(&env->lifetimes, value);
}

enum guest_entity key_entity(enum key_id id)
{
	static const enum key_id keys[ENTITY_COUNT] = {
		[ENTITY_TASK] = KEY_TASK,	[ENTITY_PHASE] = KEY_PHASE,
		[ENTITY_OBJECT] = KEY_OBJECT,	[ENTITY_FIELD] = KEY_FIELD,
		[ENTITY_SECTION] = KEY_SECTION, [ENTITY_SITE] = KEY_ALLOCATION,
	};
	enum guest_entity entity = 0;

	while (entity < ENTITY_COUNT && keys[entity] != id)
		entity++;
	return entity;
}

int64_t entity_finalize(struct key_env *env, enum key_id id, int64_t value)
{
	const char *name = guest_name(env->guest, key_entity(id), (uint32_t)value);
	struct guest_object object = { 0 };

	if (id != KEY_OBJECT && id != KEY_FIELD)
		return dictionary_add(&env->dictionaries[id], name);
	if (id == KEY_OBJECT)
		object = guest_object(env->guest, (uint32_t)value);
	return dictionary_add_symbol(&env->dictionaries[id], name,
				     object.kind == OBJECT_STACK ? NULL : object.symbol);
}
