#include "tools/analysis/whatif/trial.h"

#include <math.h>

#include "cpu/isa/decode.h"
#include "cpu/isa/spr.h"
#include "tools/analysis/whatif/jobs.h"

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
	struct trial *trial;
	struct path_codes codes;
	VECTOR(struct moved_code) moved; /* by the number of the sample's code */
	VECTOR(struct shift_hint) hints; /* of where each access of each code went last */
	struct path copy;
	const struct excerpt *excerpt;
	bool is_counting;
	uint32_t running, loaded, stored; /* the units that were last used */
};

static uint32_t shift_at(const struct trial *trial, uint32_t address)
{
	return trial->shifts ? trial->shifts[layout_find(trial->layout, address)] : 0;
}

/* The linker gives a jump the distance to where its target has gone. */
static uint32_t relocate(const struct trial *trial, uint32_t word, uint32_t pc, uint32_t shift)
{
	struct insn insn = decode(word);

	if (!(insn_info(&insn)->format & OPERAND_N))
		return word;
	return (word & ~(uint32_t)JUMP_FIELD) |
	       ((insn.immediate + shift_at(trial, pc + insn.immediate) - shift) / 4 & JUMP_FIELD);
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
	for (uint32_t i = 0; i < code->insn_count; i++)
		words[i] = moved.code.insns[i].word = relocate(
			run->trial, code->insns[i].word, code->physical_pc + 4 * i, shift);
	if (!(code->flags & BLOCK_FETCH_FAULT))
		path_codes_set_words(&run->codes, moved.code.physical_pc, words, code->insn_count);
	must_push(&run->moved, (struct moved_code){
				       path_codes_add(&run->codes, &moved.code) << STEP_SHIFT,
				       code->operand_count, address_count,
				       (uint32_t)run->hints.count, code->flags & on_flag });
	must_extend(&run->hints, run->hints.count + address_count);
}

static struct shift_hint hint_for(const struct trial *trial, uint32_t address)
{
	const struct piece *pieces = trial->layout->pieces.items;
	uint32_t number = layout_find(trial->layout, address);
	uint32_t end = number + 1 < trial->layout->pieces.count ? pieces[number + 1].address
								: UINT32_MAX;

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

	must_reserve(&run->copy, path->count);
	copy = memcpy(run->copy.items, path->items, path->count * sizeof(*copy));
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
			step_code(sample_codes(trial->sample), original[step - run->copy.items]);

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

static void time_excerpt(struct trial_run *run, struct retimer *retimer, uint32_t number)
{
	struct trial *trial = run->trial;
	const struct excerpt *excerpt = &trial->sample->excerpts[number];
	size_t warming = number && !times_all(trial) ? excerpt->second_window : 0;
	struct retimed before, after;

	run->excerpt = excerpt;
	copy_excerpt(run);
	run->is_counting = false;
	before = retimer_run(retimer, run->copy.items, warming);
	run->is_counting = true;
	after = retimer_run(retimer, run->copy.items + warming, excerpt->path.count - warming);
	trial->cycles[number] = working_cycles(&after) - working_cycles(&before);
	trial->stalls[number] = after.cycles - before.cycles - (after.instructions - before.instructions);
	trial->imisses[number] = after.misses[LEVEL_ICACHE] - before.misses[LEVEL_ICACHE];
}

static void run_trial(void *item)
{
	struct trial *trial = item;
	const struct run_sample *sample = trial->sample;
	const struct memsys *memsys = sample->builder.memsys;
	struct trial_run run = { .trial = trial };
	struct retimer_setup setup = { memsys->timing, memsys->context, trial->extra_region,
				       .self = &run };
	struct retimer *retimer;

	if (trial->cycles_of[SIDE_CODE] || trial->cycles_of[SIDE_DATA]) {
		setup.charge = charge;
		run.loaded = run.stored = (uint32_t)trial->layout->units.count;
	}
	for (size_t i = 0; i < sample_codes(sample)->all.count; i++)
		move_code(&run, sample_codes(sample)->all.items[i]);
	retimer = retimer_create(&setup, &run.codes);
	for (uint32_t i = 0; i < sample->count; i += trial->stride)
		time_excerpt(&run, retimer, i);
	retimer_destroy(retimer);
	path_codes_free(&run.codes);
	vector_free(&run.moved);
	vector_free(&run.hints);
	vector_free(&run.copy);
	free(trial->shifts);
	trial->shifts = NULL;
}

void trials_run(struct trial *trials, size_t count)
{
	jobs_run(run_trial, trials, sizeof(*trials), count);
}

/*
 * The first excerpt has the start-up, and stands for itself. The others stand for the rest of the
 * run, in proportion to the stall cycles that the recording has for it.
 */
double trial_scale(const struct trial *trial)
{
	const struct totals *totals = &trial->sample->builder.totals;
	double stalls = 0;

	if (times_all(trial))
		return 1;
	for (uint32_t i = trial->stride; i < trial->sample->count; i += trial->stride)
		stalls += (double)trial->stalls[i];
	return fmax((double)(totals_cycles(totals) - totals->instructions) -
			    (double)trial->stalls[0],
		    0) /
	       fmax(stalls, 1);
}

/* The variance is taken from the differences between neighbours, as suits evenly spaced samples. */
static struct estimate extrapolate(const struct trial *trial, const uint64_t *before,
				   const uint64_t *after)
{
	double sum = 0, stalls = 0, squares = 0, last = 0, scale = trial_scale(trial);
	uint32_t stride = trial->stride, count = trial->sample->count;

	for (uint32_t i = stride; i < count; i += stride) {
		sum += (double)before[i] - (double)after[i];
		stalls += (double)trial->stalls[i];
	}
	for (uint32_t i = stride; i < count && !times_all(trial); i += stride) {
		double residual = (double)before[i] - (double)after[i] -
				  sum / fmax(stalls, 1) * (double)trial->stalls[i];

		squares += (residual - last) * (residual - last) / 2;
		last = residual;
	}
	return (struct estimate){ (double)before[0] - (double)after[0] + scale * sum,
				  2 * scale * sqrt(squares) };
}

struct estimate trial_saving(const struct trial *before, const struct trial *after)
{
	return extrapolate(before, before->cycles, after->cycles);
}

double trial_saved_imisses(const struct trial *before, const struct trial *after)
{
	return extrapolate(before, before->imisses, after->imisses).value;
}
