#include "tools/check/memory/nulls.h"

#include <inttypes.h>

#include "tools/check/memory/report.h"

/* In words of raw trace: enough for code that waits for a UART between one byte and the next. */
enum { PATIENCE = 1 << 18 };

/* A pointer that gets this far is on its way through memory. A test may double its offset. */
enum { WALK_BYTES = NULL_BYTES / 2 };

/* How many instructions before a jump are searched for the origin of its target. */
enum { ORIGIN_DISTANCE = 8 };

void nulls_report(struct checker *checker, const struct executed *access)
{
	struct check_report report;

	if (!report_begin(checker, &report, FINDING_NULL_POINTER, access->pc, access->address))
		return;
	report.object.text[0] = '\0';
	report_send(checker, &report,
		    "%" PRIu32 "-byte %s through a null pointer, at address 0x%08" PRIx32,
		    access->width, access_noun(access->access), access->address);
}

static void report_suspect(struct checker *checker, const struct null_suspect *suspect,
			   bool is_doubtful)
{
	struct address_name what = { "" };
	const struct finding finding = { .kind = FINDING_NULL_POINTER,
					 .what = what.text,
					 .task = suspect->site.task.text,
					 .where = suspect->site.backtrace };
	const struct finding_key key = { FINDING_NULL_POINTER, suspect->pc, suspect->caller, 0 };

	name_append(&what, "%" PRIu32 "-byte %s through %s, at address 0x%08" PRIx32,
		    access_width(suspect->access), access_noun(suspect->access),
		    is_doubtful ? "what may be a null pointer" : "a null pointer",
		    suspect->address);
	if (is_doubtful)
		report_note(checker, &finding);
	else
		report_finding(checker, &finding);
	report_add_key(checker, key);
}

/* One note is enough for all the accesses of a function. */
void nulls_judge(struct checker *checker, bool was_cut_short)
{
	struct null_watch *nulls = &checker->nulls;

	for (const struct null_suspect *at = nulls->suspects; at < nulls->suspects + nulls->count;
	     at++) {
		bool is_doubtful = at->is_doubtful || was_cut_short;

		if (!is_doubtful || at == nulls->suspects || at[-1].caller != at->caller)
			report_suspect(checker, at, is_doubtful);
	}
	nulls->count = 0;
}

static void add_suspect(struct checker *checker, const struct executed *access, uint32_t caller)
{
	struct null_watch *nulls = &checker->nulls;
	struct null_suspect *suspect = nulls->suspects;
	bool is_doubtful = false;

	if (!(checker->wanted & FINDING_BIT(FINDING_NULL_POINTER)) ||
	    nulls->count == MAX_NULL_SUSPECTS ||
	    report_was_made(checker, FINDING_NULL_POINTER, access->pc, access->address))
		return;
	for (; suspect < nulls->suspects + nulls->count; suspect++) {
		if (suspect->pc == access->pc && suspect->caller == caller)
			return;
		is_doubtful |= suspect->is_doubtful && suspect->caller == caller;
	}
	if (!nulls->count++)
		nulls->deadline = checker->position + PATIENCE;
	*suspect = (struct null_suspect){ access->pc,	   caller,
					  access->address, access->access,
					  is_doubtful,	   stacks_check_site(checker, access->pc) };
}

/* A compiler reads back what it has just stored only if it is told to, as in a test of memory. */
static bool reads_back(const struct null_watch *nulls, const struct executed *access,
		       uint32_t caller)
{
	for (uint32_t i = 0; access->access & ACCESS_READ && i < nulls->count; i++)
		if (nulls->suspects[i].caller == caller &&
		    nulls->suspects[i].access & ACCESS_WRITE &&
		    nulls->suspects[i].address == access->address)
			return true;
	return false;
}

static void doubt_suspects_of(struct checker *checker, uint32_t caller)
{
	struct null_watch *nulls = &checker->nulls;

	for (uint32_t i = 0; i < nulls->count; i++)
		nulls->suspects[i].is_doubtful |= nulls->suspects[i].caller == caller;
}

static void clear_doubtful_suspects(struct null_watch *nulls)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < nulls->count; i++)
		if (!nulls->suspects[i].is_doubtful)
			nulls->suspects[kept++] = nulls->suspects[i];
	nulls->count = kept;
}

/* A label of the program's, such as a table's in its start-up code, is reached from a base of 0. */
static bool has_label(const struct checker *checker, uint32_t address)
{
	const struct symbol *symbol = image_symbol_at(checker->image, address);

	return symbol && symbol->address == address;
}

static bool is_read_only(const struct checker *checker, uint32_t address)
{
	const struct region *region = bus_find(checker->shadow.bus, address);
	const struct code_section *contents = shadow_contents_at(&checker->shadow, address);

	return (region && region->kind == REGION_ROM) || (contents && contents->executable);
}

/* A flash takes its commands at its first addresses. */
static bool takes_commands(const struct checker *checker, uint32_t address)
{
	const struct region *region = bus_find(checker->shadow.bus, address);

	return region && region->kind == REGION_ROM && region->write;
}

static void see_possible_null(struct checker *checker, const struct executed *access)
{
	struct null_watch *nulls = &checker->nulls;
	uint32_t caller = checker->model.flow->top->pc;
	bool has_moved = access->address != access->insn->immediate;

	if (!access->address || (!has_moved && !has_label(checker, access->address)))
		add_suspect(checker, access, caller);
	if (has_moved || reads_back(nulls, access, caller))
		doubt_suspects_of(checker, caller);
	if (has_moved && access->address >= WALK_BYTES)
		clear_doubtful_suspects(nulls);
	if (has_moved)
		nulls->deadline = checker->position + PATIENCE;
	if (access->access & ACCESS_WRITE && !access->address) {
		nulls->was_written = true;
		nulls->written_at = checker->code.time;
	}
}

void nulls_see_access(struct checker *checker, const struct executed *access)
{
	uint32_t address = access->physical_address;

	if (checker->shadow.low_memory != LOW_MEMORY_UNUSED &&
	    !(access->access & ACCESS_WRITE && is_read_only(checker, address)))
		see_possible_null(checker, access);
	else if (checker->shadow.low_memory == LOW_MEMORY_UNUSED ||
		 !takes_commands(checker, address))
		nulls_report(checker, access);
}

static bool sets_constant(const struct insn *insn)
{
	return insn->opcode == OP_movhi ||
	       (insn->opcode == OP_ori && (!insn->a || insn->a == insn->d));
}

/*
 * Whether the last jump was through a variable. A restart has a constant for its target, and a boot
 * loader's last l.jr has its argument.
 */
static bool came_through_variable(struct checker *checker, const struct trace_block *block)
{
	uint32_t pc = checker->last_pc - (block->flags & BLOCK_NO_DELAY_SLOT ? 0 : 4);
	struct insn jump = report_insn_at(checker, pc);

	if (jump.opcode != OP_jalr && jump.opcode != OP_jr)
		return false;
	for (uint32_t i = 0; i < ORIGIN_DISTANCE; i++) {
		struct insn insn = report_insn_at(checker, pc -= 4);

		if (insn_is_jump(&insn))
			break;
		if (insn_registers_written(&insn) >> jump.b & 1)
			return jump.opcode == OP_jalr ? !sets_constant(&insn)
						      : insn_access(&insn) != 0;
	}
	return jump.opcode == OP_jalr;
}

/* A loader writes the code, and then invalidates the cache if that is on. */
static bool has_loaded_code(const struct checker *checker, const struct trace_block *block)
{
	const struct null_watch *nulls = &checker->nulls;

	return checker->shadow.all_written ||
	       (nulls->was_written &&
		(!(block->flags & BLOCK_ICACHE) ||
		 checker->code.caches[checker->cores.current][WATCHED_ICACHE].invalidated_at[0] >
			 nulls->written_at));
}

bool nulls_is_jump_target(struct checker *checker, const struct trace_block *block)
{
	enum low_memory low_memory = checker->shadow.low_memory;

	if (low_memory == LOW_MEMORY_UNUSED)
		return true;
	if (block->pc || !checker->last_pc)
		return false;
	return low_memory == LOW_MEMORY_PROGRAM ? came_through_variable(checker, block)
						: !has_loaded_code(checker, block);
}
