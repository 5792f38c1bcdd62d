#include "tools/analysis/whatif/rebuild.h"

#include <inttypes.h>

#include "cpu/timing/model.h"
#include "tools/analysis/whatif/leeway.h"
#include "tools/analysis/whatif/recheck.h"
#include "tools/analysis/whatif/run_change.h"

/* A margin of over a fifteenth of the saving is worth a second reading. */
enum { RECHECKED_PART = 15 };

bool rebuild_is_possible(struct replay *replay, struct error *err)
{
	struct recording *recording = replay->recording;
	struct memsys memsys;

	if (!recording_require_addresses(recording, err) ||
	    !memsys_read(&memsys, replay->context, err) || !recording_load_image(recording, err))
		return false;
	if (!timing_is_on(&memsys.timing))
		return fail(err,
			    "%s was recorded with timing off, where no layout is faster; "
			    "record with another --timing",
			    recording->name);
	return (recording->image && recording_has_symbols(recording)) ||
	       fail(err, "%s has no symbols; record an ELF file that is not stripped",
		    recording->name);
}

static bool attach(struct rebuild *self, uint32_t needs, const char *link_map, struct error *err)
{
	struct replay *replay = self->replay;

	self->startup.layout = self->free_space.layout = &self->layout;
	if (!rebuild_is_possible(replay, err) || !memsys_read(&self->memsys, replay->context, err))
		return false;
	self->sample.builder.preemptions = preemptions_of(replay, err);
	if (!self->sample.builder.preemptions)
		return false;
	if (needs & NEEDS_LAYOUT &&
	    (!layout_read(&self->layout, replay->recording->image, link_map, err) ||
	     !startup_attach(&self->startup, replay, err)))
		return false;
	return (!(needs & NEEDS_FREE_SPACE) || free_space_attach(&self->free_space, replay, err)) &&
	       (!(needs & NEEDS_STRUCTS) ||
		struct_uses_attach(&self->structs, replay, &self->sample, err)) &&
	       sample_attach(&self->sample, replay, &self->memsys, err);
}

struct rebuild *rebuild_attach(struct replay *replay, uint32_t needs, const char *link_map,
			       struct error *err)
{
	struct rebuild *self = must_calloc(1, sizeof(*self));

	self->replay = replay;
	if (attach(self, needs, link_map, err))
		return self;
	rebuild_destroy(self);
	return NULL;
}

void rebuild_destroy(struct rebuild *rebuild)
{
	if (!rebuild)
		return;
	struct_uses_free(&rebuild->structs);
	free_space_free(&rebuild->free_space);
	startup_free(&rebuild->startup);
	layout_free(&rebuild->layout);
	sample_free(&rebuild->sample);
	free(rebuild);
}

void rebuild_prepare(struct rebuild *rebuild)
{
	const struct run_sample *sample = &rebuild->sample;
	struct trial trials[] = { { sample, .stride = 1 },
				  { sample, .stride = sample_stride(sample, SEARCH_EXCERPTS) } };
	size_t count = trials[1].stride == 1 ? 1 : 2;

	if (rebuild->free_space.replay)
		free_space_find_heaps(&rebuild->layout, sample);
	trials_run(trials, count);
	rebuild->whole = trials[0];
	rebuild->searched = trials[count - 1];
	rebuild->cycles = path_builder_cycles(&sample->builder);
}

struct trial rebuild_trial(const struct rebuild *rebuild, const struct trial *like)
{
	return (struct trial){ &rebuild->sample, like->stride, .layout = &rebuild->layout };
}

void rebuild_recheck(const struct rebuild *rebuild, uint32_t *shifts, struct gain *gain)
{
	struct trial trial = rebuild_trial(rebuild, &rebuild->whole);

	trial.shifts = shifts;
	if (rebuild->sample.doublings &&
	    path_builder_is_notable(&rebuild->sample.builder, gain->cycles.value) &&
	    gain->cycles.margin * RECHECKED_PART > gain->cycles.value)
		recheck(rebuild->replay->recording, &trial, gain);
	free(shifts);
}

bool rebuild_accepts(const struct rebuild *rebuild, struct estimate saving, struct notes *notes)
{
	if (!path_builder_is_notable(&rebuild->sample.builder,
				     saving.value + (saving.doubt ? saving.margin : 0)))
		return false;
	if (!saving_is_certain(saving.value, saving.margin)) {
		notes_add(notes,
			  "a saving of %.0f cycles, give or take %.0f, is not advised, as %s",
			  saving.value, saving.margin,
			  saving.doubt
				  ? saving.doubt
				  : "the run is too long and uneven to tell; record a part of it, "
				    "with --record-from and --record-until");
		return false;
	}
	if (!path_builder_is_notable(&rebuild->sample.builder, saving.value))
		return false;
	path_builder_note_limits(&rebuild->sample.builder, notes);
	return true;
}

char *rebuild_saving_text(const struct rebuild *rebuild, uint64_t saving)
{
	return must_asprintf("%s: %" PRIu64 " of %" PRIu64 " cycles (%.1f%%).",
			     path_builder_is_paced(&rebuild->sample.builder)
				     ? "Freed for waiting or other work"
				     : "Predicted saving",
			     saving, rebuild->cycles,
			     100 * (double)saving / (double)max_u64(rebuild->cycles, 1));
}

void rebuild_add_facts(const struct rebuild *rebuild, struct table *table)
{
	table_add_fact(table, "cycles", 0, cell_count(rebuild->cycles));
	table_add_fact(table, "paced_by_time", 0,
		       cell_flag(path_builder_is_paced(&rebuild->sample.builder)));
}

const char *rebuild_layout_caveat(const struct rebuild *rebuild, bool for_data_too)
{
	if (rebuild->sample.builder.translated)
		return "the guest uses virtual addresses, and only what is linked at its physical "
		       "address can be moved";
	return layout_caveat(&rebuild->layout, for_data_too);
}

void rebuild_warn_of_layout(const struct rebuild *rebuild, bool for_data_too, struct notes *notes)
{
	const char *caveat = rebuild_layout_caveat(rebuild, for_data_too);

	if (!caveat)
		return;
	notes_add(notes, "%s", caveat);
	report_warning(&rebuild->replay->recording->reporter, "%s", caveat);
}

bool rebuild_report(struct recording *recording, uint32_t needs, rebuild_printer *print,
		    const struct rebuild_request *request, FILE *out, struct error *err)
{
	struct replay *replay = replay_create(recording, err);
	struct rebuild *self =
		replay ? rebuild_attach(replay, needs, request->link_map, err) : NULL;
	bool done = self && replay_run(replay, err);

	if (done)
		rebuild_prepare(self);
	done = done && print(self, request, out, err);
	rebuild_destroy(self);
	replay_destroy(replay);
	return done;
}
