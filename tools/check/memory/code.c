#include "tools/check/memory/code.h"

#include <inttypes.h>

#include "cpu/isa/spr.h"
#include "tools/check/memory/report.h"

static const struct cache_config *cache_of(const struct checker *checker, uint32_t which)
{
	const struct timing_config *timing = &checker->machine->processor.timing;

	return which == WATCHED_ICACHE ? &timing->icache : &timing->dcache;
}

static uint64_t *invalidation_of(struct checker *checker, uint32_t which, uint32_t address)
{
	const struct cache_config *cache = cache_of(checker, which);

	return &checker->code.caches[checker->cores.current][which]
			.invalidated_at[address / cache->line_bytes % cache->sets];
}

static uint32_t line_of(const struct checker *checker, uint32_t address)
{
	return address / cache_of(checker, WATCHED_ICACHE)->line_bytes;
}

/* A key of code_watch.addresses. */
static uint64_t word_key(uint32_t core, uint32_t physical_address)
{
	return (uint64_t)core << 32 | physical_address;
}

/* mor1kx invalidates the whole set, and start-up code relies on that. */
void code_see_cache_operation(struct checker *checker, uint32_t spr, uint32_t address)
{
	uint32_t which = spr == SPR_ICBIR ? WATCHED_ICACHE : WATCHED_DCACHE;
	uint32_t line = line_of(checker, address);

	if (spr != SPR_ICBIR && spr != SPR_DCBIR && spr != SPR_DCBFR)
		return;
	*invalidation_of(checker, which, address) = ++checker->code.time;
	if (spr == SPR_ICBIR &&
	    intern(&checker->code.invalidated_lines, &line, sizeof(line)) == INTERN_FAILED)
		checker->out_of_memory = true;
}

static void check_first_use(struct checker *checker, uint32_t which)
{
	struct cache_watch *watch = &checker->code.caches[checker->cores.current][which];
	uint32_t sets = cache_of(checker, which)->sets;
	uint32_t missed = 0;
	struct check_report report;

	if (watch->was_enabled || checker->shadow.all_written)
		return;
	watch->was_enabled = true;
	for (uint32_t set = 0; set < sets; set++)
		missed += !watch->invalidated_at[set];
	if (!missed ||
	    !report_begin(checker, &report, FINDING_CACHE_NOT_INVALIDATED, checker->last_pc, which))
		return;
	report_name_object(&report, "%s cache", which == WATCHED_ICACHE ? "instruction" : "data");
	report_send(checker, &report,
		    "the %s is enabled without being invalidated: %" PRIu32 " of its %" PRIu32
		    " sets still hold what they did at power-on",
		    report.object.text, missed, sets);
}

static void check_caches(struct checker *checker, uint32_t flags)
{
	if (flags & BLOCK_ICACHE)
		check_first_use(checker, WATCHED_ICACHE);
	if (flags & BLOCK_DCACHE)
		check_first_use(checker, WATCHED_DCACHE);
}

/* GCC's trampoline for a nested function lies on the stack, loads r11 and jumps through r13. */
static bool is_trampoline(const struct trace_block *block)
{
	struct insn first = decode(block->words[0]);

	return first.opcode == OP_movhi && (first.d == 11 || first.d == 13) &&
	       block->insn_count <= 5;
}

/*
 * Whether the block lies in data. A line that the guest has invalidated counts as code, since
 * loading or generating code requires that.
 */
static bool is_data(struct checker *checker, const struct trace_block *block, uint8_t state)
{
	uint32_t line = line_of(checker, block->physical_pc);
	const struct code_section *contents = shadow_contents_at(&checker->shadow, block->pc);
	const struct symbol *symbol = image_symbol_at(checker->image, block->pc);

	if (guard_of(state) == GUARD_RAN || block->pc != block->physical_pc ||
	    intern_find(&checker->code.invalidated_lines, &line, sizeof(line)) != INTERN_FAILED)
		return false;
	if (contents && contents->executable)
		return symbol && symbol->kind == SYMBOL_OBJECT;
	if (guard_of(state) == GUARD_OWNED && is_trampoline(block))
		return false;
	return shadow_section_at(&checker->shadow, block->pc) || guard_of(state) == GUARD_OWNED ||
	       (!(state & SHADOW_READABLE) && guard_of(state) != GUARD_NULL);
}

static void report_location(struct checker *checker, const struct trace_block *block,
			    enum finding_kind kind)
{
	const struct linked_section *section = shadow_section_at(&checker->shadow, block->pc);
	struct check_report report;

	if (!report_begin(checker, &report, kind, block->pc, block->pc))
		return;
	report.finding.related[0] =
		(struct backtrace){ "reached from", 1, .pcs = { checker->last_pc } };
	if (kind == FINDING_NULL_POINTER) {
		report.object.text[0] = '\0';
		report_send(checker, &report,
			    "jump through a null pointer, to address 0x%08" PRIx32, block->pc);
	} else if (kind == FINDING_DATA_NOT_COPIED) {
		report_send(checker, &report, "%s is executed before %s was copied from its image",
			    report.object.text, section ? section->name : "it");
	} else {
		report_send(checker, &report, "data is executed: %s at 0x%08" PRIx32 ", in %s",
			    report.object.text, block->pc,
			    section ? section->name : region_name_at(checker, block->physical_pc));
	}
}

/* Only the jump into memory that is no code is reported, not each block after it. */
static void check_location(struct checker *checker, const struct trace_block *block)
{
	uint8_t state = *shadow_at(&checker->shadow, block->physical_pc, 4);
	enum finding_kind kind;

	if (block->pc < NULL_BYTES && guard_of(state) == GUARD_NULL)
		kind = nulls_is_jump_target(checker, block) ? FINDING_NULL_POINTER
							    : FINDING_KIND_COUNT;
	else if (!(state & SHADOW_READABLE) && undefined_reason_of(state) == UNDEFINED_NOT_COPIED)
		kind = FINDING_DATA_NOT_COPIED;
	else if (is_data(checker, block, state))
		kind = FINDING_DATA_EXECUTED;
	else
		kind = FINDING_KIND_COUNT;
	if (kind != FINDING_KIND_COUNT && !checker->code.is_outside_code)
		report_location(checker, block, kind);
	checker->code.is_outside_code = kind != FINDING_KIND_COUNT;
}

static void report_stale(struct checker *checker, uint32_t pc, uint32_t word,
			 struct cached_word cached)
{
	struct check_report report;

	if (!report_begin(checker, &report, FINDING_STALE_CODE, pc, pc))
		return;
	if (cached.writer)
		report.finding.related[0] =
			(struct backtrace){ "changed at", 1, .pcs = { cached.writer } };
	report_send(checker, &report,
		    "%s at 0x%08" PRIx32 " is run after it was changed, but the instruction cache "
		    "was not invalidated: it may still hold 0x%08" PRIx32
		    " in place of 0x%08" PRIx32,
		    report.object.text[0] ? report.object.text : "code", pc, cached.word, word);
}

/* The report names the store that changed the word only if the word has run before. */
void code_see_stale_fetch(struct checker *checker, const struct stale_read *read)
{
	const struct code_watch *code = &checker->code;
	const uint64_t key = word_key(checker->cores.current, read->physical_address);
	uint32_t number = intern_find(&code->addresses, &key, sizeof(key));
	struct cached_word cached = { .word = read->value };

	if (number != INTERN_FAILED && !checker->out_of_memory)
		cached.writer = code->words.items[number].writer;
	report_stale(checker, read->pc, read->in_memory, cached);
}

/*
 * False if the word is stale: changed since it last ran, with no invalidation. Evictions are
 * ignored, since a guest cannot rely on them.
 */
static bool check_word(struct checker *checker, const struct trace_block *block, uint32_t index,
		       bool quietly)
{
	struct code_watch *code = &checker->code;
	uint32_t address = block->physical_pc + 4 * index;
	struct cached_word now = { block->words[index], 0, code->time };
	const uint64_t key = word_key(checker->cores.current, address);
	uint32_t number = intern(&code->addresses, &key, sizeof(key));
	struct cached_word *cached;
	bool is_stale;

	checker->out_of_memory |=
		number == INTERN_FAILED || !vector_extend(&code->words, (size_t)number + 1);
	if (checker->out_of_memory)
		return true;
	cached = &code->words.items[number];
	is_stale = cached->writer && cached->word != now.word &&
		   *invalidation_of(checker, WATCHED_ICACHE, address) <= cached->ran_at;
	if (is_stale && !quietly)
		report_stale(checker, block->pc + 4 * index, now.word, *cached);
	*cached = now;
	return !is_stale;
}

/* Gives an executed word a guard (shadow.h), so that a store to it takes the slow path. */
static void guard_word(struct checker *checker, uint32_t pc, uint32_t physical_pc)
{
	uint8_t *states = shadow_at(&checker->shadow, physical_pc, 4);
	const struct code_section *contents;
	bool is_function;

	if (!(*states & SHADOW_WRITABLE) || !(*states & SHADOW_READABLE))
		return;
	contents = shadow_contents_at(&checker->shadow, pc);
	is_function = contents && contents->executable && !contents->overlaid &&
		      pc == physical_pc && image_function_at(checker->image, pc);
	memset(states, SHADOW_READABLE | (is_function ? GUARD_CODE : GUARD_RAN), 4);
}

void code_check_block(struct checker *checker, const struct trace_block *block, uint32_t first)
{
	uint32_t count = block->insn_count - (block->flags & BLOCK_FETCH_FAULT ? 1 : 0);
	bool in_ram = bus_range_bits(checker->shadow.bus, block->physical_pc, 4) & GRANULE_WRITE;
	bool fresh = true;

	check_caches(checker, block->flags);
	if (!first && count)
		check_location(checker, block);
	for (uint32_t i = first; in_ram && i < count; i++) {
		guard_word(checker, block->pc + 4 * i, block->physical_pc + 4 * i);
		if (block->flags & BLOCK_ICACHE)
			fresh &= check_word(checker, block, i, !fresh);
	}
}

void code_see_write(struct checker *checker, uint32_t physical_address, uint32_t pc)
{
	struct code_watch *code = &checker->code;
	uint32_t address = physical_address & ~3U;
	uint8_t *states = shadow_at(&checker->shadow, address, 4);

	if (guard_of(*states) == GUARD_RAN)
		memset(states, SHADOW_OPEN, 4);
	for (uint32_t core = 0; core < checker->cores.count && !checker->out_of_memory; core++) {
		const uint64_t key = word_key(core, address);
		const uint32_t number = intern_find(&code->addresses, &key, sizeof(key));

		if (number != INTERN_FAILED) {
			code->words.items[number].writer = pc;
			summaries_unbind(&checker->summaries);
		}
	}
}

/*
 * Records no writer, so check_word reports nothing: the cache model finds what DMA makes stale, and
 * a debugger writes through the caches.
 */
void code_see_outside_write(struct checker *checker, uint32_t physical_address)
{
	code_see_write(checker, physical_address, 0);
}

void code_watch_clear(struct code_watch *code)
{
	intern_clear(&code->addresses);
	intern_clear(&code->invalidated_lines);
	vector_free(&code->words);
	memset(code, 0, sizeof(*code));
}
