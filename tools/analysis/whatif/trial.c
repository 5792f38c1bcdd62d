#include "tools/analysis/whatif/trial.h"

#include "cpu/isa/decode.h"
#include "cpu/isa/spr.h"
#include "support/base/real.h"
#include "tools/analysis/whatif/jobs.h"
#include "tools/analysis/whatif/leeway.h"
#include "tools/analysis/whatif/run_change.h"

enum { JUMP_FIELD = (1 << 26) - 1 };

struct moved_code {
	uint32_t step;
	uint32_t operand_count, address_count; /* the addresses are the first operands */
	uint32_t first_hint;
	bool moves_control; /* the last operand is an address in a cache that is on */
};

/* A range of addresses with one shift. Zero-initialised is empty. */
struct shift_hint {
	uint32_t first, size, shift;
};

struct trial_run {
	const struct trial *trial;
	const struct path_codes *originals;
	struct path_codes codes;
	struct retimer *retimer;
	VECTOR(struct moved_code) moved; /* by the number of the original code */
	VECTOR(struct shift_hint) hints; /* of where each access of each code went last */
	struct path copy;
	const struct excerpt *excerpt;
	bool is_counting;
	bool is_whole;			  /* its excerpts will be all of the run */
	struct retimed totals;		  /* so far, if so */
	uint32_t running, loaded, stored; /* the units that were last used */
};

static uint32_t shift_at(const struct trial *trial, uint32_t address)
{
	return trial->shifts ? trial->shifts[layout_find(trial->layout, address)] : 0;
}

/* The linker gives a jump the distance to where its target has gone. */
static struct insn relocate(const struct trial *trial, struct insn insn, uint32_t pc,
			    uint32_t shift)
{
	if (!(insn_info(&insn)->format & OPERAND_N))
		return insn;
	return decode(
		(insn.word & ~(uint32_t)JUMP_FIELD) |
		((insn.immediate + shift_at(trial, pc + insn.immediate) - shift) / 4 & JUMP_FIELD));
}

static void move_code(struct trial_run *run, const struct path_code *code)
{
	uint32_t shift = code->insn_count ? shift_at(run->trial, code->physical_pc) : 0;
	uint32_t on_flag = code->spr >> SPR_GROUP_SHIFT == GROUP_DCACHE ? BLOCK_DCACHE : 0;
	uint32_t address_count = code->kind == CODE_BLOCK ? code->operand_count - !!code->spr : 0;
	uint32_t words[BLOCK_MAX_INSNS];
	union path_code_buffer moved;

	memcpy(&moved, code, path_code_size(code));
	moved.code.pc += shift;
	moved.code.physical_pc += shift;
	for (uint32_t i = 0; i < code->insn_count; i++) {
		moved.code.insns[i].decoded = relocate(run->trial, code->insns[i].decoded,
						       code->physical_pc + 4 * i, shift);
		words[i] = moved.code.insns[i].decoded.word;
	}
	if (!(code->flags & BLOCK_FETCH_FAULT))
		path_codes_set_words(&run->codes, moved.code.physical_pc, words, code->insn_count);
	must_push(&run->moved,
		  (struct moved_code){ path_codes_add(&run->codes, &moved.code) << STEP_SHIFT,
				       code->operand_count, address_count,
				       (uint32_t)run->hints.count, code->flags & on_flag });
	must_extend(&run->hints, run->hints.count + address_count);
}

static struct shift_hint hint_for(const struct trial *trial, uint32_t address)
{
	const struct piece *pieces = trial->layout->pieces.items;
	uint32_t number = layout_find(trial->layout, address);
	uint32_t end =
		number + 1 < trial->layout->pieces.count ? pieces[number + 1].address : UINT32_MAX;

	return (struct shift_hint){ pieces[number].address, end - pieces[number].address,
				    trial->shifts[number] };
}

static ALWAYS_INLINE uint32_t move_address(const struct trial *trial, struct shift_hint *hint,
					   uint32_t paddr)
{
	uint32_t address = paddr & ~3U;

	if (UNLIKELY(address - hint->first >= hint->size))
		*hint = hint_for(trial, address);
	return hint->shift ? plain_paddr(address + hint->shift) : paddr;
}

/* A loop over the whole cache uses addresses only to select sets, so only those of data move. */
static uint32_t move_control(const struct trial *trial, uint32_t address)
{
	uint32_t unit = layout_unit_at(trial->layout, address);

	return unit == NO_UNIT || trial->layout->units.items[unit].is_code
		       ? address
		       : address + shift_at(trial, address);
}

static void copy_excerpt(struct trial_run *run)
{
	const struct trial *trial = run->trial;
	const struct path *path = &run->excerpt->path;
	uint32_t *copy;

	must_reserve(&run->copy, path->count + 1);
	copy = run->copy.items;
	if (path->count)
		memcpy(copy, path->items, path->count * sizeof(*copy));
	if (trial->edit)
		trial->edit(trial->editor, run->excerpt, copy);
	while (copy < run->copy.items + path->count) {
		const struct moved_code *code = &run->moved.items[*copy >> STEP_SHIFT];
		uint32_t *operands = copy + 1;

		*copy = code->step | *copy % (1 << STEP_SHIFT);
		copy = operands + code->operand_count;
		if (!trial->shifts)
			continue;
		for (uint32_t i = 0; i < code->address_count; i++)
			operands[i] = move_address(trial, &run->hints.items[code->first_hint + i],
						   operands[i]);
		if (UNLIKELY(code->moves_control))
			copy[-1] = move_control(trial, copy[-1]);
	}
}

static uint32_t unit_or_rest(const struct link_layout *layout, uint32_t address, bool is_code)
{
	uint32_t unit = layout_unit_at(layout, address);

	return unit != NO_UNIT && layout->units.items[unit].is_code == is_code
		       ? unit
		       : (uint32_t)layout->units.count;
}

/* A store buffer stall is charged to the unit last stored, whichever instruction waits. */
static void charge(void *self, const uint32_t *step, const struct path_insn *insn,
		   const uint32_t *operand, const struct cost *cost)
{
	struct trial_run *run = self;
	const struct trial *trial = run->trial;
	const uint32_t *original = run->excerpt->path.items;
	const uint32_t cycles = cost_cycles(cost), storing = cost->cycles[CAUSE_STORE_BUFFER];

	if (!run->is_counting)
		return;
	if (trial->cycles_of[SIDE_CODE]) {
		const struct path_code *code =
			step_code(run->originals, original[step - run->copy.items]);

		if (insn == step_code(&run->codes, *step)->insns)
			run->running = unit_or_rest(trial->layout, code->physical_pc, true);
		trial->cycles_of[SIDE_CODE][run->running] += cycles;
	}
	if (!trial->cycles_of[SIDE_DATA])
		return;
	if (operand)
		*(insn->access & ACCESS_WRITE ? &run->stored : &run->loaded) = unit_or_rest(
			trial->layout, original[operand - run->copy.items] & ~3U, false);
	trial->cycles_of[SIDE_DATA][run->stored] += storing;
	trial->cycles_of[SIDE_DATA][run->loaded] += cycles - storing;
}

static bool times_all(const struct trial *trial)
{
	return trial->stride == 1 && !trial->sample->doublings;
}

struct trial_run *trial_run_create(const struct trial *trial, const struct path_codes *codes)
{
	const struct memsys *memsys = trial->sample->builder.memsys;
	struct trial_run *run = must_calloc(1, sizeof(*run));
	struct retimer_setup setup = { memsys->timing, memsys->context, trial->extra_region,
				       .self = run };

	run->trial = trial;
	run->originals = codes;
	run->is_whole = true;
	if (trial->cycles_of[SIDE_CODE] || trial->cycles_of[SIDE_DATA]) {
		setup.charge = charge;
		run->is_whole = false;
		run->loaded = run->stored = (uint32_t)trial->layout->units.count;
	}
	run->retimer = retimer_create(&setup, &run->codes);
	return run;
}

void trial_run_destroy(struct trial_run *run)
{
	retimer_destroy(run->retimer);
	path_codes_free(&run->codes);
	vector_free(&run->moved);
	vector_free(&run->hints);
	vector_free(&run->copy);
	free(run);
}

struct retimed trial_run_excerpt(struct trial_run *run, const struct excerpt *excerpt,
				 size_t warming)
{
	struct retimed warm, all;

	while (run->moved.count < run->originals->all.count)
		move_code(run, run->originals->all.items[run->moved.count]);
	run->excerpt = excerpt;
	copy_excerpt(run);
	if (run->is_whole) {
		warm = run->totals;
		all = run->totals = retimer_run_path(run->retimer, &excerpt->path, run->copy.items);
		retimed_add(&all, &warm, -1);
		return all;
	}
	run->is_counting = false;
	warm = retimer_run(run->retimer, run->copy.items, warming);
	run->is_counting = true;
	all = retimer_run(run->retimer, run->copy.items + warming, excerpt->path.count - warming);
	retimed_add(&all, &warm, -1);
	return all;
}

static void run_trial(void *item)
{
	struct trial *trial = item;
	const struct run_sample *sample = trial->sample;
	struct trial_run *run = trial_run_create(trial, sample_codes(sample));

	run->is_whole &= times_all(trial);
	for (uint32_t i = 0; i < sample->count; i += trial->stride)
		trial->results[i] = trial_run_excerpt(
			run, &sample->excerpts[i],
			i && !times_all(trial) ? sample->excerpts[i].second_window : 0);
	trial_run_destroy(run);
	free(trial->shifts);
	trial->shifts = NULL;
}

void trials_run(struct trial *trials, size_t count)
{
	jobs_run(run_trial, trials, sizeof(*trials), count);
}

double trial_scale(const struct trial *trial)
{
	uint64_t timed = 0;

	for (uint32_t i = 0; i < trial->sample->count; i += trial->stride)
		timed += trial->results[i].instructions;
	return (double)trial->sample->builder.totals.instructions / (double)max_u64(timed, 1);
}

enum { FIGURE_INSTRUCTIONS, FIGURE_MISSES, FIGURE_CYCLES = FIGURE_MISSES + LEVEL_COUNT, FIGURES };

static double figure_of(const struct retimed *result, uint32_t figure)
{
	if (figure == FIGURE_INSTRUCTIONS)
		return (double)result->instructions;
	return (double)(figure == FIGURE_CYCLES ? result->cycles
						: result->misses[figure - FIGURE_MISSES]);
}

typedef uint64_t result_reader(const struct retimed *result);

/* The first excerpt has the start-up, and stands only for itself. */
static struct estimate difference(const struct trial *before, const struct trial *after,
				  result_reader *read)
{
	const struct retimed recorded = retimed_from_totals(&before->sample->builder.totals);
	struct series saved, known[FIGURES];
	struct estimate rest;
	uint32_t count = 0;

	for (uint32_t i = before->stride; i < before->sample->count; i += before->stride, count++) {
		saved.values[count] =
			(double)read(&before->results[i]) - (double)read(&after->results[i]);
		for (uint32_t figure = 0; figure < FIGURES; figure++)
			known[figure].values[count] = figure_of(&before->results[i], figure);
	}
	for (uint32_t figure = 0; figure < FIGURES; figure++)
		known[figure].total =
			figure_of(&recorded, figure) - figure_of(before->results, figure);
	rest = extrapolate(&saved, known, FIGURES, count);
	rest.value += (double)read(before->results) - (double)read(after->results);
	return rest;
}

static uint64_t imisses_of(const struct retimed *result)
{
	return result->misses[LEVEL_ICACHE];
}

struct gain whole_gain(const struct path_builder *builder, const struct retimed *before,
		       const struct retimed *after)
{
	struct estimate change = run_change(builder, before, after);

	change.value = -change.value;
	return (struct gain){ change, (double)imisses_of(before) - (double)imisses_of(after) };
}

static struct retimed totals_of(const struct trial *trial)
{
	struct retimed totals = { 0 };

	for (uint32_t i = 0; i < trial->sample->count; i += trial->stride)
		retimed_add(&totals, &trial->results[i], 1);
	return totals;
}

/*
 * Excerpts do not show which of several cores holds up the others. So the run is taken to shrink as
 * their work does, with a margin that lets only a search go by that.
 */
struct gain trial_gain(const struct trial *before, const struct trial *after)
{
	const struct path_builder *builder = &after->sample->builder;
	const struct retimed old = totals_of(before), new = totals_of(after);
	struct gain gain;

	if (times_all(before))
		return whole_gain(builder, &old, &new);
	gain = (struct gain){ difference(before, after, working_cycles),
			      difference(before, after, imisses_of).value };
	if (memsys_has_cores(builder->memsys)) {
		gain.cycles.value *=
			(double)builder->end.cycle /
			max_real((double)working_cycles(&old) * trial_scale(before), 1);
		gain.cycles.margin = max_real(gain.cycles.value, 0);
	}
	gain.cycles.value = path_builder_whole_change(builder, gain.cycles.value,
						      (double)new.in_ticks *trial_scale(after));
	return gain;
}
