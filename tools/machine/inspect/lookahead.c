/*
 * A search over the paths from a place. Each branch is tried both ways, no instruction is run
 * twice, calls are stepped over, and stores go to a list that later loads consult.
 */
#include "tools/machine/inspect/lookahead.h"

#include "cpu/core/spr.h"
#include "tools/machine/inspect/names.h"

enum { MAX_STEPS = 2048, VISITED_SLOTS = 2 * MAX_STEPS, MAX_FORKS = 64, MAX_STORES = 256 };

struct word {
	uint32_t value;
	bool known;
	bool is_constant; /* made by the code, from nothing that it found */
};

struct path {
	uint32_t pc;
	struct word gpr[GPR_COUNT], epcr, flag;
	size_t store_count;
};

struct store {
	uint32_t physical;
	struct word word;
};

struct search {
	const struct machine *machine;
	const uint32_t *goal; /* or NULL, to look for an exit */
	enum frame_kind exit;
	bool found;
	struct path path, forks[MAX_FORKS];
	size_t fork_count, steps;
	struct store stores[MAX_STORES];
	uint32_t visited[VISITED_SLOTS]; /* addresses plus one */
};

uint32_t call_distance(const struct machine *machine)
{
	return machine->processor.cpucfgr & CPUCFGR_ND ? 4 : 8;
}

static bool fetch(const struct machine *machine, uint32_t address, struct insn *insn)
{
	uint32_t word;

	if (address % 4 || !inspect_word(machine, SPACE_CODE, address, &word))
		return false;
	*insn = decode(word);
	return insn->opcode != OP_illegal;
}

bool follows_call(const struct machine *machine, uint32_t address)
{
	struct insn insn;

	return fetch(machine, address - call_distance(machine), &insn) &&
	       (insn.opcode == OP_jal || insn.opcode == OP_jalr);
}

static bool visit(struct search *search, uint32_t pc)
{
	uint32_t slot = pc / 4 % VISITED_SLOTS;

	if (search->steps++ >= MAX_STEPS)
		return false;
	for (; search->visited[slot]; slot = (slot + 1) % VISITED_SLOTS)
		if (search->visited[slot] == pc + 1)
			return false;
	search->visited[slot] = pc + 1;
	return true;
}

/* A handler may reach one word with the MMU on and off, whichever it is now. */
static bool locate(const struct search *search, const struct insn *insn, uint32_t *physical)
{
	struct word base = search->path.gpr[insn->a];
	uint32_t address = base.value + insn->immediate;

	if (base.known && !inspect_translate(search->machine, SPACE_DATA, address, physical))
		*physical = address;
	return base.known;
}

static struct word load(const struct search *search, const struct insn *insn)
{
	struct word word = { 0 };
	uint32_t physical;

	if (!locate(search, insn, &physical))
		return word;
	for (size_t i = search->path.store_count; i--;)
		if (search->stores[i].physical == physical)
			return search->stores[i].word;
	word.known = inspect_word(search->machine, SPACE_PHYSICAL, physical, &word.value);
	return word;
}

static void store(struct search *search, const struct insn *insn)
{
	struct path *path = &search->path;
	uint32_t physical;

	if (path->store_count < MAX_STORES && locate(search, insn, &physical))
		search->stores[path->store_count++] =
			(struct store){ physical, path->gpr[insn->b] };
}

/* Only what goes into addresses and tests. */
static struct word compute(const struct insn_info *info, struct word a, struct word b)
{
	struct word result = { 0, a.known && b.known, a.is_constant && b.is_constant };
	bool arith = info->opclass == OPCLASS_ARITH, logic = info->opclass == OPCLASS_LOGIC;

	if (arith && info->variant == ARITH_ADD)
		result.value = a.value + b.value;
	else if (arith && info->variant == ARITH_SUB)
		result.value = a.value - b.value;
	else if (logic && info->variant == LOGIC_AND)
		result.value = a.value & b.value;
	else if (logic && info->variant == LOGIC_OR)
		result.value = a.value | b.value;
	else if (logic && info->variant == LOGIC_XOR)
		result.value = a.value ^ b.value;
	else if (logic && info->variant == LOGIC_SLL)
		result.value = a.value << b.value % 32;
	else if (logic && info->variant == LOGIC_SRL)
		result.value = a.value >> b.value % 32;
	else if (info->opclass == OPCLASS_COMPARE && info->variant <= COMPARE_NE)
		result.value = (a.value == b.value) == (info->variant == COMPARE_EQ);
	else
		result.known = false;
	return result;
}

/* NULL for those that are not followed. */
static struct word *special_register(struct path *path, const struct insn *insn)
{
	uint32_t number = path->gpr[insn->a].value | insn->immediate;

	if (!path->gpr[insn->a].known)
		return NULL;
	return number == SPR_EPCR ? &path->epcr : NULL;
}

static struct word result_of(struct search *search, const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	struct path *path = &search->path;
	struct word immediate = { insn->immediate, true, true };

	if (insn->opcode == OP_movhi)
		return (struct word){ insn->word << 16, true, true };
	if (insn->opcode == OP_lwz || insn->opcode == OP_lws)
		return load(search, insn);
	if (insn->opcode == OP_mfspr && special_register(path, insn))
		return *special_register(path, insn);
	return compute(info, path->gpr[insn->a],
		       info->format & OPERAND_B ? path->gpr[insn->b] : immediate);
}

static void forget(struct path *path, uint32_t registers)
{
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		if (registers >> i & 1)
			path->gpr[i] = (struct word){ 0 };
}

static void execute(struct search *search, const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	struct path *path = &search->path;
	struct word result = result_of(search, insn);

	if (insn->opcode == OP_sw)
		store(search, insn);
	else if (insn->opcode == OP_mtspr && special_register(path, insn))
		*special_register(path, insn) = path->gpr[insn->b];
	else if (info->opclass == OPCLASS_COMPARE || info->timing == TIMING_FCMP)
		path->flag = result;
	forget(path, insn_registers_written(insn));
	if (info->format & OPERAND_D)
		path->gpr[insn->d] = result;
}

static bool leave(struct search *search, enum frame_kind exit, struct word target)
{
	if (!search->goal && target.known && search->path.gpr[STACK_POINTER].known) {
		search->path.pc = target.value;
		search->exit = exit;
		search->found = true;
	}
	return false;
}

/* A call that is the last of its function does not return. A mere label ends no function. */
static bool step_over_call(struct search *search, uint32_t call)
{
	struct image *image = search->machine->setup.image;
	uint32_t linked = inspect_linked_address(search->machine, call);
	const struct symbol *function = image_function_at(image, linked);
	struct path *path = &search->path;

	path->pc = call + call_distance(search->machine);
	path->flag.known = false;
	forget(path, ~(uint32_t)CALLEE_SAVED);
	return !function || function == image_function_at(image, linked + (path->pc - call)) ||
	       function->is_unsized;
}

static void branch(struct search *search, const struct insn *insn, struct word flag)
{
	struct path *path = &search->path;
	uint32_t target = path->pc + insn->immediate;
	uint32_t next = path->pc + call_distance(search->machine);
	bool taken = flag.known && flag.value == (insn->opcode == OP_bf);

	if (search->fork_count < MAX_FORKS) {
		path->pc = taken ? next : target;
		search->forks[search->fork_count++] = *path;
	}
	path->pc = taken ? target : next;
}

/* A jump through a table may land after a call too, but stays inside its function. */
static bool returns_by_other_register(const struct search *search, struct word target)
{
	struct image *image = search->machine->setup.image;

	return target.known && follows_call(search->machine, target.value) &&
	       image_function_at(image, target.value) != image_function_at(image, search->path.pc);
}

/* These return false at the end of the path. */
static bool jump(struct search *search, const struct insn *insn)
{
	struct path *path = &search->path;
	struct word target = path->gpr[insn->b], flag = path->flag;
	struct insn slot;

	if (call_distance(search->machine) == 8) {
		search->found = search->goal && *search->goal == path->pc + 4;
		if (search->found || !fetch(search->machine, path->pc + 4, &slot))
			return false;
		execute(search, &slot);
	}
	if (insn->opcode == OP_jal || insn->opcode == OP_jalr)
		return step_over_call(search, path->pc);
	if (insn->opcode == OP_j) {
		path->pc += insn->immediate;
	} else if (insn->opcode != OP_jr) {
		branch(search, insn, flag);
	} else if (insn->b == LINK_REGISTER || returns_by_other_register(search, target)) {
		return leave(search, FRAME_CALLER, target);
	} else {
		path->pc = target.value;
		return target.known;
	}
	return true;
}

static bool step(struct search *search)
{
	struct path *path = &search->path;
	struct insn insn;

	search->found = search->goal && *search->goal == path->pc;
	if (search->found || !visit(search, path->pc) || !fetch(search->machine, path->pc, &insn))
		return false;
	if (insn_is_jump(&insn))
		return jump(search, &insn);
	if (insn.opcode != OP_rfe) {
		execute(search, &insn);
		path->pc += 4;
		return true;
	}
	if (!path->epcr.known || !path->epcr.is_constant)
		return leave(search, FRAME_INTERRUPTED, path->epcr);
	/* Linux goes on to the rest of a handler this way, to turn the MMUs on. */
	path->pc = path->epcr.value;
	return true;
}

static void explore(struct search *search, const struct frame_registers *start)
{
	struct path *path = &search->path;
	struct insn slot;

	path->pc = start->pc;
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		path->gpr[i] = (struct word){ start->gpr[i], start->known >> i & 1, i == 0 };
	path->epcr = (struct word){ start->epcr, start->epcr_known, false };
	/* Going back to the jump is harmless: its delay slot has not run. */
	if (start->in_delay_slot && fetch(search->machine, start->pc - 4, &slot) &&
	    insn_is_jump(&slot))
		path->pc -= 4;
	for (;;) {
		while (step(search))
			continue;
		if (search->found || !search->fork_count)
			return;
		*path = search->forks[--search->fork_count];
	}
}

enum frame_kind lookahead_to_exit(const struct machine *machine,
				  const struct frame_registers *start,
				  struct frame_registers *after)
{
	struct search search = { .machine = machine, .exit = FRAME_INNERMOST };

	explore(&search, start);
	*after = (struct frame_registers){ .pc = search.path.pc };
	for (uint32_t i = 0; i < GPR_COUNT; i++) {
		after->gpr[i] = search.path.gpr[i].value;
		after->known |= (uint32_t)search.path.gpr[i].known << i;
	}
	if (search.exit == FRAME_CALLER) {
		after->known &= CALLEE_SAVED;
		after->epcr = search.path.epcr.value;
		after->epcr_known = search.path.epcr.known;
	}
	return search.exit;
}

bool lookahead_reaches(const struct machine *machine, const struct frame_registers *start,
		       uint32_t goal)
{
	struct search search = { .machine = machine, .goal = &goal };

	explore(&search, start);
	return search.found;
}
