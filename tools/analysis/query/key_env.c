#include "tools/analysis/query/key_env.h"

#include "support/image/debug_files.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/objects.h"

static bool uses(const struct key_env *env, enum key_id id)
{
	return env->keys & KEY_BIT(id);
}

static void add_fixed_names(struct key_env *env)
{
	static const char *const kinds[] = { "read", "write", "fetch" };
	struct dictionary *dictionaries = env->dictionaries;

	env->run = dictionary_add(&dictionaries[KEY_RUN], env->recording->name);
	for (uint32_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		env->kinds[i] = dictionary_add(&dictionaries[KEY_KIND], kinds[i]);
	env->modes[0] = dictionary_add(&dictionaries[KEY_MODE], "user");
	env->modes[1] = dictionary_add(&dictionaries[KEY_MODE], "supervisor");
}

static void add_regions(struct key_env *env)
{
	const struct recording_context *context = env->replay->context;

	env->regions = must_calloc(context->region_count + 1, sizeof(*env->regions));
	for (size_t i = 0; i <= context->region_count; i++)
		env->regions[i] = dictionary_add(
			&env->dictionaries[KEY_REGION],
			i < context->region_count ? context->regions[i].name : "(none)");
}

static bool open_code_trackers(struct key_env *env, uint32_t traits, struct error *err)
{
	if (!(traits & (BY_CODE | BY_CONTEXT)))
		return true;
	env->names = replay_tracker(env->replay, &names_tracker, err);
	if (!env->names ||
	    (uses(env, KEY_IMAGE) && !replay_need_sources(env->replay, SOURCES_UNNAMED, err)))
		return false;
	if (!(traits & BY_CONTEXT))
		return true;
	env->calls = replay_tracker(env->replay, &calls_tracker, err);
	return env->calls != NULL;
}

static bool open_guest(struct key_env *env, uint32_t traits, struct error *err)
{
	const char *phases = env->request->phases;
	uint32_t trackers = (traits & BY_TASK ? GUEST_TASKS : 0) |
			    (traits & BY_PHASE ? GUEST_PHASES : 0) |
			    (traits & BY_OBJECTS ? GUEST_OBJECTS : 0);

	if (!trackers)
		return true;
	env->guest = guest_of(env->replay, trackers, err);
	if (!env->guest ||
	    (phases && traits & BY_PHASE && !guest_mark_phases(env->guest, phases, err)))
		return false;
	if (env->request->sites.wrappers || env->request->sites.depth)
		guest_set_sites(env->guest, env->request->sites);
	if (uses(env, KEY_FIELD))
		guest_want_heap_fields(env->guest);
	if (uses(env, KEY_LIFETIME))
		lifetimes_listen(&env->lifetimes, env->guest);
	return true;
}

static void warn_of_gaps(const struct key_env *env, uint32_t traits)
{
	const struct recording_context *context = env->replay->context;
	struct recording *recording = env->recording;

	if (traits & BY_SYMBOLS && !recording_has_symbols(recording) &&
	    !recording->warned_of_symbols && !image_debug_problem(recording->image)) {
		recording->warned_of_symbols = true;
		report_warning(&recording->reporter,
			       "%s has no symbols; record an ELF file that is not stripped, or "
			       "name one with --image",
			       recording->name);
	}
	if ((uses(env, KEY_CACHELINE) || uses(env, KEY_SET)) &&
	    !(context->icache.sets && context->dcache.sets))
		report_warning(&recording->reporter, "the machine of %s has no %s cache",
			       recording->name,
			       context->icache.sets   ? "data"
			       : context->dcache.sets ? "instruction"
						      : "instruction or data");
	if (uses(env, KEY_L2_SET) && !context->timing.hierarchy.l2.enabled)
		report_warning(&recording->reporter, "the machine of %s has no L2 cache",
			       recording->name);
	if ((uses(env, KEY_BANK) || uses(env, KEY_ROW)) && !context->timing.hierarchy.sdram.enabled)
		report_warning(&recording->reporter, "the machine of %s has no SDRAM",
			       recording->name);
}

/*
 * Following calls makes a query slower, so it is done only where names may need it. Which programs
 * Linux runs is known only afterwards.
 */
bool key_env_traits(struct key_env *env, enum key_id id, uint32_t *traits, struct error *err)
{
	const struct program *program;

	*traits = all_keys[id].traits;
	/* Each core has its own clock and mappings, so rows that depend on them are cached apart.
	 */
	if (env->replay && replay_has_cores(env->replay) &&
	    (id == KEY_CPU || *traits & (BY_TIME | BY_MAPPING | BY_OBJECTS)))
		*traits |= BY_CORE;
	if (id != KEY_FUNCTION || !env->replay)
		return true;
	if (!recording_load_image(env->recording, err))
		return false;
	env->names_by_entry =
		!recording_has_symbols(env->recording) ||
		(env->recording->image && image_is_linux_kernel(env->recording->image));
	for (uint32_t i = 0; (program = files_program(&env->recording->files, i)); i++)
		env->names_by_entry |=
			!program->only_lends && image_has_unnamed_code(program->image);
	if (env->names_by_entry)
		*traits |= all_keys[KEY_CONTEXT].traits;
	return true;
}

bool key_env_open(struct key_env *env, struct error *err)
{
	uint32_t traits = keys_traits(env->keys) | (env->names_by_entry ? BY_CONTEXT : 0);

	add_fixed_names(env);
	if (!env->replay)
		return true;
	add_regions(env);
	if ((traits & BY_SYMBOLS && !recording_load_image(env->recording, err)) ||
	    !open_code_trackers(env, traits, err) || !open_guest(env, traits, err))
		return false;
	warn_of_gaps(env, traits);
	return true;
}

static void add_unused_task_names(struct key_env *env)
{
	const struct guest_model *model = guest_model(env->guest);
	bool lacks_pids = !model->has_pids && (uses(env, KEY_PID) || uses(env, KEY_PROCESS));

	for (uint32_t i = 0; uses(env, KEY_PROCESS) && i < model->tasks.count; i++)
		process_finalize(env, KEY_PROCESS, i);
	for (uint32_t slot = 0; uses(env, KEY_HANDLER) && slot < VECTOR_SLOTS; slot++)
		handler_finalize(env, KEY_HANDLER, slot);
	if (!model->threads.count && (uses(env, KEY_TID) || uses(env, KEY_PID)))
		report_warning(&env->recording->reporter,
			       "%s has no tasks of an operating system, so no tid or pid: %s",
			       env->recording->name, recording_why_no_tasks(env->recording));
	else if (lacks_pids && !model->space_tasks.count)
		report_warning(&env->recording->reporter, "%s has no processes; see the key 'task'",
			       env->recording->name);
}

void key_env_add_unused_names(struct key_env *env)
{
	struct dictionary *dictionaries = env->dictionaries;
	const struct guest_files *files = &env->recording->files;
	const struct program *program;

	for (enum key_id id = 0; env->guest && id < KEY_COUNT; id++) {
		enum guest_entity entity = key_entity(id);
		bool wanted = uses(env, id) && entity != ENTITY_COUNT;

		for (uint32_t i = 0; wanted && i < guest_count(env->guest, entity); i++)
			entity_finalize(env, id, i);
	}
	if (env->guest)
		add_unused_task_names(env);
	for (uint32_t i = 0; (program = files_program(files, i)); i++) {
		dictionary_add(&dictionaries[KEY_IMAGE], program->name);
		if (files_refuse(files, program))
			continue;
		dictionary_add_symbols(&dictionaries[KEY_FUNCTION], program->image, true);
		dictionary_add_symbols(&dictionaries[KEY_INSIDE], program->image, true);
		dictionary_add_symbols(&dictionaries[KEY_OBJECT], program->image, false);
	}
	if (uses(env, KEY_LINE) && env->replay && !env->files.count &&
	    !env->recording->warned_of_symbols && !image_debug_problem(env->recording->image))
		report_warning(&env->recording->reporter,
			       "%s has no source lines; compile with -g and do not strip",
			       env->recording->name);
}

void key_env_close(struct key_env *env)
{
	free(env->regions);
	free(env->short_files);
	vector_free(&env->inside);
	intern_clear(&env->files);
	lifetimes_free(&env->lifetimes);
}
