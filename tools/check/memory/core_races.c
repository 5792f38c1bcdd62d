#include "tools/check/memory/core_races.h"

#include <inttypes.h>

#include "tools/check/handlers/update.h"
#include "tools/check/memory/report.h"

/* An update is seen if it takes fewer instructions, and no other load takes its slot meanwhile. */
enum { PAST_INSNS = 1 << 16, LOAD_SLOTS = 1 << 12 };

/* For each core, how many of its stores are known to have happened. */
struct vector_clock {
	uint64_t stores[MAX_CORES];
};

/* The last store to a word. */
struct word_store {
	uint64_t number; /* among its core's, from 1; 0 if there has been none */
	uint32_t pc;
	uint8_t core, bytes;
	bool is_atomic;	      /* l.swa */
	uint8_t atomic_cores; /* a bit for each core that has ever used l.swa on the word */
};

struct past_instruction {
	uint32_t word, address;
	uint8_t access;
};

struct past_load {
	uint64_t position; /* of the next instruction in `past`; 0 if the slot is free */
	struct variable variable;
	uint32_t pc;
	bool was_unordered; /* nothing else had ordered the store that it read */
};

struct core_history {
	struct vector_clock clock;
	uint64_t position; /* counts instructions */
	uint64_t start;	   /* the registers before this position were other code's */
	struct past_instruction past[PAST_INSNS];
	struct past_load loads[LOAD_SLOTS]; /* each word's latest, unless a store has followed */
};

struct race {
	uint32_t pc, read_pc, address;
	struct word_store other;
	bool is_lost;
};

struct core_races {
	struct word_store *pages[PAGE_COUNT]; /* by physical address; NULL until written */
	struct vector_clock devices;	      /* what has been passed to any device */
	struct race found[BLOCK_MAX_INSNS];
	uint32_t found_count;
	struct core_history cores[MAX_CORES];
};

struct core_races *core_races_create(void)
{
	return calloc(1, sizeof(struct core_races));
}

void core_races_forget(struct core_races *races)
{
	for (size_t i = 0; races && i < PAGE_COUNT; i++) {
		if (races->pages[i]) {
			free(races->pages[i]);
			races->pages[i] = NULL;
		}
	}
	for (uint32_t core = 0; races && core < MAX_CORES; core++)
		races->cores[core].start = races->cores[core].position;
}

void core_races_destroy(struct core_races *races)
{
	core_races_forget(races);
	free(races);
}

/* Spares the many instructions that are looked at a call of decode. */
static bool word_has_opcode(uint32_t word, enum opcode opcode)
{
	return (word & insn_table[opcode].mask) == insn_table[opcode].match;
}

static void join(struct vector_clock *clock, const struct vector_clock *other)
{
	for (uint32_t core = 0; core < MAX_CORES; core++)
		clock->stores[core] = max_u64(clock->stores[core], other->stores[core]);
}

void core_races_see_event(struct core_races *races, uint32_t core, const struct trace_event *event)
{
	if (!races || event->kind != TRACE_EXCEPTION)
		return;
	races->cores[core].start = races->cores[core].position;
	if (event->values[0] == VECTOR_INTERRUPT)
		join(&races->cores[core].clock, &races->devices);
}

static bool is_ordered(const struct core_history *history, const struct word_store *store)
{
	return store->number <= history->clock.stores[store->core];
}

/* What the writer knows now stands in for what it knew then, which can only hide a race. */
static void learn_of(const struct core_races *races, struct core_history *history,
		     const struct word_store *store)
{
	join(&history->clock, &races->cores[store->core].clock);
	history->clock.stores[store->core] = store->number;
}

static uint8_t bytes_of(const struct variable *variable)
{
	return (uint8_t)(((1U << variable->size) - 1) << variable->physical_address % 4);
}

static struct past_load *slot_of(struct core_history *history, uint32_t physical)
{
	return &history->loads[(physical / 4 ^ physical / 4 / LOAD_SLOTS) % LOAD_SLOTS];
}

static void see_load(struct core_races *races, struct core_history *history,
		     struct variable variable, uint32_t pc)
{
	const struct word_store *page = races->pages[variable.physical_address >> PAGE_BITS];
	const struct word_store *store =
		page ? &page[variable.physical_address % PAGE_BYTES / 4] : NULL;
	const bool is_unordered = store && !is_ordered(history, store);

	*slot_of(history, variable.physical_address) =
		(struct past_load){ history->position, variable, pc, is_unordered };
	if (is_unordered)
		learn_of(races, history, store);
}

/* Whether the latest instruction stores a value that was made from the load's. */
static bool ends_update(const struct core_history *history, const struct past_load *load,
			struct update *update)
{
	enum update_progress progress = UPDATE_OPEN;
	uint64_t at = load->position;

	if (at <= history->start || history->position - at >= PAST_INSNS)
		return false;
	*update = update_begin(load->variable, load->pc,
			       decode(history->past[(at - 1) % PAST_INSNS].word).d);
	for (; progress == UPDATE_OPEN && at < history->position; at++) {
		const struct past_instruction *past = &history->past[at % PAST_INSNS];
		const struct insn insn = decode(past->word);

		progress = update_follow(update, &insn, past->access, past->address);
	}
	return progress == UPDATE_WRITTEN && at == history->position;
}

/*
 * A lock's holder may release it with a plain update, while the others try l.swa on its word, which
 * leaves the holder's part as it was.
 */
static bool releases_lock(const struct word_store *other, const struct word_store *own)
{
	return other->is_atomic &&
	       (other->atomic_cores >> own->core & 1 || own->bytes != other->bytes);
}

/* Code that tests what it has read may have been waiting for that very store. */
static void judge_store(struct core_races *races, const struct past_load *load,
			const struct word_store *other, const struct word_store *own)
{
	const struct core_history *history = &races->cores[own->core];
	const bool is_lost = !is_ordered(history, other);
	struct update update;

	if ((is_lost || load->was_unordered) && other->bytes & own->bytes && !own->is_atomic &&
	    !releases_lock(other, own) && ends_update(history, load, &update) &&
	    (is_lost || !update.has_tested))
		races->found[races->found_count++] =
			(struct race){ own->pc, load->pc, load->variable.address, *other, is_lost };
}

/* False without memory. */
static bool see_store(struct core_races *races, uint32_t physical, struct word_store own)
{
	struct core_history *history = &races->cores[own.core];
	struct word_store **page = &races->pages[physical >> PAGE_BITS], *last;
	struct past_load *load = slot_of(history, physical);

	if (!*page && !(*page = calloc(PAGE_BYTES / 4, sizeof(**page))))
		return false;
	last = &(*page)[physical % PAGE_BYTES / 4];
	if (load->position && load->variable.physical_address / 4 == physical / 4) {
		judge_store(races, load, last, &own);
		load->position = 0;
	}
	/* Whoever reads the word's other bytes must still learn of their store. */
	if (last->bytes & ~own.bytes && !is_ordered(history, last))
		learn_of(races, history, last);
	own.number = ++history->clock.stores[own.core];
	own.atomic_cores = (uint8_t)(last->atomic_cores | own.is_atomic << own.core);
	*last = own;
	return true;
}

static void see_access(struct checker *checker, const struct trace_block *block, uint32_t index,
		       uint32_t address)
{
	struct core_races *races = checker->core_races;
	struct core_history *history = &races->cores[checker->cores.current];
	const uint8_t access = block->accesses[index];
	const struct variable variable = {
		address, block->flags & BLOCK_DMMU ? checker_translate(checker, address) : address,
		access_size(access)
	};
	const uint32_t pc = block->pc + 4 * index;

	if (!bus_range_bits(checker->shadow.bus, variable.physical_address, variable.size)) {
		if (access & ACCESS_WRITE)
			join(&races->devices, &history->clock);
		else
			join(&history->clock, &races->devices);
	} else if (access & ACCESS_WRITE) {
		checker->out_of_memory |=
			!see_store(races, variable.physical_address,
				   (struct word_store){ .pc = pc,
							.core = (uint8_t)checker->cores.current,
							.bytes = bytes_of(&variable),
							.is_atomic = word_has_opcode(
								block->words[index], OP_swa) });
	} else {
		see_load(races, history, variable, pc);
	}
}

static void see_block(struct checker *checker, const struct trace_block *block,
		      const uint32_t *addresses)
{
	struct core_history *history = &checker->core_races->cores[checker->cores.current];

	for (uint32_t i = 0; i < block_completed(block); i++) {
		const uint32_t address = block->accesses[i] ? *addresses++ : 0;

		history->past[history->position++ % PAST_INSNS] =
			(struct past_instruction){ block->words[i], address, block->accesses[i] };
		if (block->accesses[i])
			see_access(checker, block, i, address);
	}
	if (word_has_opcode(block->words[block->insn_count - 1], OP_rfe))
		history->start = history->position;
}

/* Linux updates some of its own statistics without a lock on purpose, as its scheduler does. */
static bool tolerates_races(const struct checker *checker, const struct trace_block *block)
{
	return block->flags & BLOCK_SUPERVISOR && checker->image &&
	       image_is_linux_kernel(checker->image);
}

const uint32_t *core_races_follow(struct checker *checker, const struct raw_trace *trace,
				  const uint32_t *raw, const uint32_t *end)
{
	for (; raw < end && !raw_is_event(raw); raw += tag_length(*raw)) {
		const struct trace_block *block = &trace->definitions[tag_index(*raw)];

		see_block(checker, block, raw + 1);
		if (checker->core_races->found_count && !tolerates_races(checker, block))
			break;
		checker->core_races->found_count = 0;
	}
	return raw;
}

static void report_race(struct checker *checker, const struct race *race)
{
	char label[sizeof("written by core 255 at")];
	struct check_report report;

	if (!report_begin(checker, &report, FINDING_DATA_RACE, race->pc, race->address))
		return;
	snprintf(label, sizeof(label), "written by core %u at", race->other.core);
	report.finding.related[0] = (struct backtrace){ "read at", 1, .pcs = { race->read_pc } };
	report.finding.related[1] = (struct backtrace){ label, 1, .pcs = { race->other.pc } };
	report_send(checker, &report,
		    race->is_lost ? "%s is read, modified and written by core %" PRIu32
				    ", and what core %u has written in between is lost"
				  : "%s is read, modified and written by core %" PRIu32
				    ", and no lock or flag orders that with a write by core %u",
		    report.object.text[0] ? report.object.text : "a variable",
		    checker->cores.current, race->other.core);
}

void core_races_report(struct checker *checker)
{
	struct core_races *races = checker->core_races;

	for (uint32_t i = 0; i < races->found_count; i++)
		report_race(checker, &races->found[i]);
	races->found_count = 0;
}
