#include "testsuite/unit/recording_script.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/timing/model.h"
#include "support/trace/block.h"
#include "support/trace/values.h"
#include "testsuite/unit/harness.h"

#define SETS_SP 0xa8220000U /* l.ori r1,r2,0 */

enum habit { STAYS, STRIDES, STUMBLES, FOLLOWS, NEARLY_FOLLOWS, WANDERS, SCATTERS, HABIT_COUNT };

const struct recording_context script_context = {
	.configuration = "section cpu\nend\n",
	.timing_model = "mor1kx",
	.clock_period_ps = UINT64_C(5000000000),
	.icache = { 256, 2, 32 },
	.dcache = { 128, 4, 16 },
	.timing = { .model = MODEL_MOR1KX,
		    .icache = { true, 256, 2, 32, 2, 1, 2, 3, 4 },
		    .dcache = { true, 128, 4, 16, 3, 5, 6, 7, 8 },
		    .store_buffer_entries = 9,
		    .predictor = PREDICTOR_GSHARE,
		    .immu = { 10, 11 },
		    .dmmu = { 12, 13 } },
	.regions =
		(const struct recorded_region[]){
			{ "RAM", RECORDED_RAM, 0, UINT64_C(1) << 32, 1, 2, false },
			{ NULL, RECORDED_DEVICE, 0x90000000, 8, 3, 4, true } },
	.region_count = 2,
	.image_name = "made-up.or32",
	.image = (const uint8_t *)"not really ELF",
	.image_size = 14,
};

static void make_code(struct script *script, struct script_code *code, uint32_t longest_block)
{
	static const uint8_t kinds[] = { 0x09, 0x11, 0x21, 0x0a, 0x12, 0x22 };
	static const uint32_t whims[] = { 2, 5, 50, 100000 };
	struct seeded *random = &script->random;
	uint32_t sparseness = 1 + seeded_below(random, 4);

	code->block = (struct trace_block){ .words = code->words, .accesses = code->accesses };
	code->block.pc = seeded_word(random) & ~255U;
	code->block.physical_pc = seeded_word(random) & ~255U;
	code->block.flags = seeded_below(random, 256);
	code->block.insn_count = 1 + seeded_below(random, longest_block);
	for (uint32_t i = 0; i < code->block.insn_count; i++) {
		struct script_site *site = &code->sites[i];

		code->words[i] = seeded_one_in(random, 12) ? SETS_SP : seeded_word(random);
		code->accesses[i] =
			seeded_one_in(random, sparseness) ? SEEDED_PICK(random, kinds) : 0;
		site->habit = seeded_below(random, HABIT_COUNT);
		site->address = seeded_word(random);
		site->step = seeded_below(random, 200) - 100;
		site->mask = UINT32_MAX >> seeded_below(random, 32);
		site->mask <<= seeded_one_in(random, 2) ? seeded_below(random, 32) : 0;
	}
	code->successors[0] = seeded_below(random, script->code_count);
	code->successors[1] = seeded_below(random, script->code_count);
	code->variant_count = seeded_one_in(random, 2) ? 1 : SCRIPT_VARIANTS;
	code->whim = SEEDED_PICK(random, whims);
}

void script_start(struct script *script, uint64_t seed, uint32_t longest_block)
{
	*script = (struct script){ .random = { seed } };
	script->code_count = 1 + seeded_below(&script->random, SCRIPT_CODES);
	for (uint32_t i = 0; i < script->code_count; i++)
		make_code(script, &script->codes[i], longest_block);
}

static uint32_t next_address(struct seeded *random, struct script_site *site, uint32_t left)
{
	uint32_t noise = seeded_word(random) & site->mask;

	switch (site->habit) {
	case STRIDES:
		return site->address += site->step;
	case STUMBLES:
		return site->address += seeded_one_in(random, 30) ? noise : site->step;
	case FOLLOWS:
		return left + site->step;
	case NEARLY_FOLLOWS:
		return left + (seeded_one_in(random, 30) ? noise : site->step);
	case WANDERS:
		return site->address += noise;
	case SCATTERS:
		return site->address + noise;
	default:
		return site->address;
	}
}

/* Each mapping is news, so that none is dropped. */
static struct trace_event next_event(struct script *script)
{
	struct seeded *random = &script->random;
	uint32_t value = seeded_word(random);

	switch (seeded_below(random, 5)) {
	case 0:
		return (struct trace_event){ TRACE_EXCEPTION,
					     .values = { 0x500, value, 0, value >> 20 } };
	case 1:
		script->totals.cycles[CAUSE_IDLE] += UINT64_C(1) << 32 | value;
		return (struct trace_event){ TRACE_IDLE, .values = { value, 1 } };
	case 2:
		return (struct trace_event){ TRACE_MAP,
					     .values = { value & 0xf000e000,
							 ++script->maps << PAGE_BITS, value & 1 } };
	case 3:
		return (struct trace_event){ TRACE_SPACE,
					     .values = { ++script->maps << PAGE_BITS } };
	default:
		return (struct trace_event){
			UNKNOWN_EVENT, .values = { 0, value, [TRACE_EVENT_VALUES - 1] = value % 2 },
			.text = value % 3 ? &"some text"[value % 10] : NULL
		};
	}
}

static void next_block(struct script *script, struct script_step *step)
{
	struct seeded *random = &script->random;
	struct script_code *code = &script->codes[script->current];
	uint32_t variant = seeded_one_in(random, 4) ? seeded_below(random, code->variant_count) : 0;
	uint32_t address = 0;
	struct totals totals;

	step->identity = script->current * SCRIPT_VARIANTS + variant;
	step->block = code->block;
	step->block.charges = step->charges;
	step->block.charge_count = (uint32_t)min_u64(variant, 2);
	step->charges[0] = (struct charge){ 0, CAUSE_DMISS, variant == 1 ? 20000 : variant << 20 };
	step->charges[1] = (struct charge){ (uint16_t)(code->block.insn_count - 1),
					    CAUSE_COUNT + EVENT_COUNTER_MISPREDICTION, 1 };
	step->address_count = 0;
	for (uint32_t i = 0; i < code->block.insn_count; i++)
		if (code->accesses[i])
			step->addresses[step->address_count++] = address =
				next_address(random, &code->sites[i], address);
	step->value_count = trace_block_value_count(&step->block);
	for (uint32_t i = 0; i < step->value_count; i++)
		step->addresses[step->address_count + i] = address + 8 * i;
	totals = trace_block_totals(&step->block, 0, step->block.insn_count);
	totals_add(&script->totals, &totals, 1);
	script->current = seeded_one_in(random, 300)
				  ? seeded_below(random, script->code_count)
				  : code->successors[seeded_one_in(random, code->whim)];
}

void script_next(struct script *script, struct script_step *step)
{
	step->event.kind = 0;
	if (seeded_one_in(&script->random, 100))
		step->event = next_event(script);
	else
		next_block(script, step);
}

void studio_open(struct studio *studio, enum recording_kind kind,
		 const struct recording_context *context)
{
	struct error err;

	studio->fd = memfd_create("recording", 0);
	assert_true(studio->fd >= 0);
	snprintf(studio->path, sizeof(studio->path), "/dev/fd/%d", studio->fd);
	studio->recorder = recorder_open(
		&(struct recording_target){ .path = studio->path, .kind = kind }, 1, context, &err);
	assert_non_null(studio->recorder);
}

void studio_play(struct studio *studio, uint32_t tag, const uint32_t *addresses, uint32_t count)
{
	struct trace_window *window = recorder_window(studio->recorder);

	if (window->end - window->cursor <= count)
		recorder_next_buffer(studio->recorder);
	*window->cursor++ = tag;
	for (uint32_t i = 0; i < count; i++)
		*window->cursor++ = addresses[i];
}

struct bytes studio_close(struct studio *studio, const struct totals *totals)
{
	struct bytes file = { 0 };
	struct error err;
	size_t size;

	assert_true(recorder_close(studio->recorder, totals, &err));
	size = (size_t)lseek(studio->fd, 0, SEEK_END);
	assert_int_equal(pread(studio->fd, bytes_reserve(&file, size), size, 0), size);
	file.size = size;
	close(studio->fd);
	return file;
}

static void fidget(struct seeded *random, struct recorder *recorder, uint32_t *tags, size_t size,
		   struct trace_block unused)
{
	unused.pc = seeded_word(random);
	recorder_define(recorder, &unused);
	if (seeded_one_in(random, 2))
		recorder_next_buffer(recorder);
	if (seeded_one_in(random, 4)) {
		recorder_flush_tags(recorder);
		memset(tags, 0, size);
	}
}

struct bytes script_record(const struct take *take)
{
	uint32_t tags[SCRIPT_CODES * SCRIPT_VARIANTS] = { 0 };
	struct seeded random = { ~take->seed };
	struct script script;
	struct studio studio;

	script_start(&script, take->seed, take->longest_block);
	studio_open(&studio, take->kind, &script_context);
	for (uint32_t i = 0; i < take->steps; i++) {
		struct script_step step;

		if (take->restless && seeded_one_in(&random, 1 + take->steps / 40))
			fidget(&random, studio.recorder, tags, sizeof(tags), script.codes[0].block);
		script_next(&script, &step);
		if (step.event.kind) {
			recorder_event(studio.recorder, &step.event);
			continue;
		}
		if (!tags[step.identity])
			tags[step.identity] = recorder_define(studio.recorder, &step.block);
		studio_play(&studio, tags[step.identity], step.addresses,
			    step.address_count + step.value_count);
	}
	return studio_close(&studio, &script.totals);
}

struct bytes script_record_long_run(const struct charge *charge)
{
	const uint32_t words[BLOCK_MAX_INSNS] = { 0 };
	const uint8_t accesses[BLOCK_MAX_INSNS] = { 0 };
	const struct trace_block block = { 0x100,	   0x100, 0,	    BLOCK_MAX_INSNS,
					   charge != NULL, words, accesses, charge };
	struct studio studio;

	studio_open(&studio, RECORDING_ACCESSES, &(struct recording_context){ 0 });
	for (uint32_t i = 0, tag = recorder_define(studio.recorder, &block); i < LONG_RUN_BLOCKS;
	     i++)
		studio_play(&studio, tag, NULL, 0);
	return studio_close(&studio, &(struct totals){ 0 });
}
