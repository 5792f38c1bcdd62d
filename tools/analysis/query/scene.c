#include "tools/analysis/query/scene.h"

#include <stdlib.h>

static bool uses(const struct scene *scene, enum key_id id)
{
	return scene->keys & KEY_BIT(id);
}

static void learn_fixed_names(struct scene *scene)
{
	static const char *const kinds[] = { "read", "write", "fetch" };
	struct vocabulary *vocabularies = scene->vocabularies;

	scene->run = vocabulary_learn(&vocabularies[KEY_RUN], scene->source->name);
	for (uint32_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		scene->kinds[i] = vocabulary_learn(&vocabularies[KEY_KIND], kinds[i]);
	scene->modes[0] = vocabulary_learn(&vocabularies[KEY_MODE], "user");
	scene->modes[1] = vocabulary_learn(&vocabularies[KEY_MODE], "supervisor");
}

static bool learn_regions(struct scene *scene, struct error *err)
{
	const struct recording_context *context = scene->replay->context;

	scene->regions = calloc(context->region_count + 1, sizeof(*scene->regions));
	for (size_t i = 0; scene->regions && i <= context->region_count; i++)
		scene->regions[i] = vocabulary_learn(
			&scene->vocabularies[KEY_REGION],
			i < context->region_count ? context->regions[i].name : "(none)");
	return scene->regions || fail_no_memory(err);
}

static bool open_code_trackers(struct scene *scene, uint32_t traits, struct error *err)
{
	if (!(traits & (BY_CODE | BY_CONTEXT)))
		return true;
	scene->names = replay_tracker(scene->replay, &names_tracker, err);
	if (!scene->names)
		return false;
	if (!(traits & BY_CONTEXT))
		return true;
	scene->calls = replay_tracker(scene->replay, &calls_tracker, err);
	return scene->calls != NULL;
}

static bool open_guest(struct scene *scene, uint32_t traits, struct error *err)
{
	const char *phases = scene->request->phases;
	uint32_t trackers = (traits & BY_TASK ? GUEST_TASKS : 0) |
			    (traits & BY_PHASE ? GUEST_PHASES : 0) |
			    (traits & BY_OBJECTS ? GUEST_OBJECTS : 0);

	if (!trackers)
		return true;
	scene->guest = guest_of(scene->replay, trackers, err);
	if (!scene->guest ||
	    (phases && traits & BY_PHASE && !guest_mark_phases(scene->guest, phases, err)))
		return false;
	return !uses(scene, KEY_LIFETIME) || lifetimes_listen(&scene->lifetimes, scene->guest) ||
	       fail_no_memory(err);
}

static void warn_of_gaps(const struct scene *scene, uint32_t traits)
{
	const struct recording_context *context = scene->replay->context;
	struct source *source = scene->source;

	if (traits & BY_SYMBOLS && !source_has_symbols(source) && !source->further_image_count &&
	    !source->warned_of_symbols) {
		source->warned_of_symbols = true;
		report_warning(&source->reporter,
			       "%s has no symbols; record an ELF file that is not stripped",
			       source->name);
	}
	if ((uses(scene, KEY_CACHELINE) || uses(scene, KEY_SET)) &&
	    !(context->icache.sets && context->dcache.sets))
		report_warning(&source->reporter, "the machine of %s has no %s cache", source->name,
			       context->icache.sets   ? "data"
			       : context->dcache.sets ? "instruction"
						      : "instruction or data");
}

bool scene_open(struct scene *scene, struct error *err)
{
	uint32_t traits = keys_traits(scene->keys);

	learn_fixed_names(scene);
	if (!scene->replay)
		return true;
	if ((traits & BY_SYMBOLS && !source_load_image(scene->source, err)) ||
	    !learn_regions(scene, err) || !open_code_trackers(scene, traits, err) ||
	    !open_guest(scene, traits, err))
		return false;
	warn_of_gaps(scene, traits);
	return true;
}

void scene_teach(struct scene *scene)
{
	struct vocabulary *vocabularies = scene->vocabularies;
	const struct program *program;

	for (enum key_id id = 0; scene->guest && id < KEY_COUNT; id++) {
		enum guest_noun noun = key_noun(id);
		bool wanted = uses(scene, id) && noun != NOUN_COUNT;

		for (uint32_t i = 0; wanted && i < guest_count(scene->guest, noun); i++)
			noun_settle(scene, id, i);
	}
	for (uint32_t i = 0; scene->names && (program = names_program(scene->names, i)); i++)
		vocabulary_consult(&vocabularies[KEY_FUNCTION], program->image, true);
	vocabulary_consult(&vocabularies[KEY_OBJECT], scene->source->image, false);
	if (uses(scene, KEY_LINE) && scene->replay && !scene->files.count &&
	    !scene->source->warned_of_symbols)
		report_warning(&scene->source->reporter,
			       "%s has no source lines; compile with -g and do not strip",
			       scene->source->name);
}

void scene_close(struct scene *scene)
{
	free(scene->regions);
	free(scene->short_files);
	intern_clear(&scene->files);
	lifetimes_free(&scene->lifetimes);
}
