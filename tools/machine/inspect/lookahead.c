/*
 * A depth-first search over the paths from one instruction. Each branch is tried both ways, no
 * instruction is run twice, calls are stepped over, and stores go to a list that later loads
 * consult.
 */
#include "tools/machine/inspect/lookahead.h"

#include "cpu/isa/fold.h"
#include "cpu/isa/spr.h"
#include "tools/guest/os/linux/linux.h"
#include "tools/machine/inspect/names.h"
#include "tools/machine/probes/os_probes.h"

enum { MAX_STEPS = 2048, VISITED_SLOTS = 2 * MAX_STEPS, MAX_UNTRIED = 64, MAX_STORES = 256 };

struct tracked_word {
	uint32_t value;
	bool known;
	bool is_constant; /* built from immediates alone */
};

struct code_path {
	uint32_t pc;
	struct tracked_word gpr[GPR_COUNT], epcr, flag;
	size_t store_count;
};

struct pending_store {
	uint32_t physical;
	struct tracked_word word;
};

struct path_search {
	const struct machine *machine;
	const uint32_t *goal; /* or NULL, to look for an exit */
	enum frame_kind exit;
	bool found;
	struct code_path path, untried[MAX_UNTRIED];
	size_t untried_count, steps;
	struct pending_store stores[MAX_STORES];
	uint32_t visited[VISITED_SLOTS]; /* addresses plus one */
};

uint32_t call_distance(const struct machine *machine)
{
	return machine->processor.cpucfgr & CPUCFGR_ND ? 4 : 8;
}

static bool fetch(const struct machine *machine, uint32_t address, struct insn *insn)
{
	*insn = inspect_insn(machine, address);
	return address % 4 == 0 && insn->opcode != OP_illegal;
}

bool follows_call(const struct machine *machine, uint32_t address)
{
	struct insn insn;

	/* Linux's idle task was called from init memory, which has since been overwritten. */
	if (address >= LINUX_BASE && linux_has_freed(machine_os(machine), address))
		return true;
	return fetch(machine, address - call_distance(machine), &insn) &&
	       (insn.opcode == OP_jal || insn.opcode == OP_jalr);
}

/* False if the instruction has been run before, or the search has run too long. */
static bool visit(struct path_search *search, uint32_t pc)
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

/* The physical address of an access, as a handler may reach one word with the MMU on and off. */
static bool locate(const struct path_search *search, const struct insn *insn, uint32_t *physical)
{
	struct tracked_word base = search->path.gpr[insn->a];
	uint32_t address = base.value + insn->immediate;

	if (base.known && !inspect_translate(search->machine, SPACE_DATA, address, physical))
		*physical = address;
	return base.known;
}

static struct tracked_word load(const struct path_search *search, const struct insn *insn)
{
	struct tracked_word word = { 0 };
	uint32_t physical;

	if (!locate(search, insn, &physical))
		return word;
	for (size_t i = search->path.store_count; i--;)
		if (search->stores[i].physical == physical)
			return search->stores[i].word;
	word.known = inspect_word(search->machine, SPACE_PHYSICAL, physical, &word.value);
	return word;
}

static void store(struct path_search *search, const struct insn *insn)
{
	struct code_path *path = &search->path;
	uint32_t physical;

	if (path->store_count < MAX_STORES && locate(search, insn, &physical))
		search->stores[path->store_count++] =
			(struct pending_store){ physical, path->gpr[insn->b] };
}

/* The SPR that the instruction names, or NULL unless that is EPCR. */
static struct tracked_word *special_register(struct code_path *path, const struct insn *insn)
{
	uint32_t number = path->gpr[insn->a].value | insn->immediate;

	if (!path->gpr[insn->a].known)
		return NULL;
	return number == SPR_EPCR ? &path->epcr : NULL;
}

static struct tracked_word result_of(struct path_search *search, const struct insn *insn,
				     uint32_t pc)
{
	enum format format = insn_info(insn)->format;
	struct code_path *path = &search->path;
	struct tracked_word a = path->gpr[insn->a], b = path->gpr[insn->b];
	struct known folded = insn_fold(insn, pc, (struct known){ a.known, a.value },
					(struct known){ b.known, b.value });

	if (insn->opcode == OP_lwz || insn->opcode == OP_lws)
		return load(search, insn);
	if (insn->opcode == OP_mfspr && special_register(path, insn))
		return *special_register(path, insn);
	return (struct tracked_word){ folded.value, folded.is_known,
				      (a.is_constant || !(format & OPERAND_A)) &&
					      (b.is_constant || !(format & OPERAND_B)) };
}

static void forget(struct code_path *path, uint32_t registers)
{
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		if (registers >> i & 1)
			path->gpr[i] = (struct tracked_word){ 0 };
}

static void execute(struct path_search *search, const struct insn *insn, uint32_t pc)
{
	struct code_path *path = &search->path;
	struct tracked_word result = result_of(search, insn, pc);

	if (insn->opcode == OP_sw)
		store(search, insn);
	else if (insn->opcode == OP_mtspr && special_register(path, insn))
		*special_register(path, insn) = path->gpr[insn->b];
	else if (insn->opcode != OP_mtspr && insn_writes(insn) & FLAG_BIT)
		path->flag = result;
	forget(path, insn_registers_written(insn));
	if (insn_info(insn)->format & OPERAND_D)
		path->gpr[insn->d] = result;
}

static bool leave(struct path_search *search, enum frame_kind exit, struct tracked_word target)
{
	if (!search->goal && target.known && search->path.gpr[STACK_POINTER].known) {
		search->path.pc = target.value;
		search->exit = exit;
		search->found = true;
	}
	return false;
}

/* False if the call is the last of its function, and so cannot return. Labels do not count. */
static bool step_over_call(struct path_search *search, uint32_t call)
{
	struct linked_address linked = inspect_linked_code(search->machine, call);
	const struct symbol *function = linked_function(linked);
	struct code_path *path = &search->path;

	path->pc = call + call_distance(search->machine);
	path->flag.known = false;
	forget(path, ~(uint32_t)CALLEE_SAVED);
	return !function ||
	       function == image_function_at(linked.image, linked.address + (path->pc - call)) ||
	       function->is_unsized;
}

static void branch(struct path_search *search, const struct insn *insn, struct tracked_word flag)
{
	struct code_path *path = &search->path;
	uint32_t target = path->pc + insn->immediate;
	uint32_t next = path->pc + call_distance(search->machine);
	bool taken = flag.known && flag.value == (insn->opcode == OP_bf);

	if (search->untried_count < MAX_UNTRIED) {
		path->pc = taken ? next : target;
		search->untried[search->untried_count++] = *path;
	}
	path->pc = taken ? target : next;
}

/* Whether an l.jr is a return: its target follows a call and lies in another function. */
static bool returns_by_other_register(const struct path_search *search, struct tracked_word target)
{
	return target.known && follows_call(search->machine, target.value) &&
	       inspect_function_at(search->machine, target.value) !=
		       inspect_function_at(search->machine, search->path.pc);
}

/* False at the end of the path. */
static bool jump(struct path_search *search, const struct insn *insn)
{
	struct code_path *path = &search->path;
	struct tracked_word target = path->gpr[insn->b], flag = path->flag;
	struct insn slot;

	if (call_distance(search->machine) == 8) {
		search->found = search->goal && *search->goal == path->pc + 4;
		if (search->found || !fetch(search->machine, path->pc + 4, &slot))
			return false;
		execute(search, &slot, path->pc + 4);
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

/* False at the end of the path. */
static bool step(struct path_search *search)
{
	struct code_path *path = &search->path;
	struct insn insn;

	search->found = search->goal && *search->goal == path->pc;
	if (search->found || !visit(search, path->pc) || !fetch(search->machine, path->pc, &insn))
		return false;
	if (insn_is_jump(&insn))
		return jump(search, &insn);
	if (insn.opcode != OP_rfe) {
		execute(search, &insn, path->pc);
		path->pc += 4;
		return true;
	}
	if (!path->epcr.known || !path->epcr.is_constant)
		return leave(search, FRAME_INTERRUPTED, path->epcr);
	/* An l.rfe to a constant address is a jump, which Linux uses to turn the MMUs on. */
	path->pc = path->epcr.value;
	return true;
}

static void explore(struct path_search *search, const struct frame_registers *start)
{
	struct code_path *path = &search->path;
	struct insn slot;

	path->pc = start->pc;
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		path->gpr[i] =
			(struct tracked_word){ start->gpr[i], start->known >> i & 1, i == 0 };
	path->epcr = (struct tracked_word){ start->epcr, start->epcr_known, false };
	/* A search from a delay slot starts at its jump, which is safe: the slot has not run. */
	if (start->in_delay_slot && fetch(search->machine, start->pc - 4, &slot) &&
	    insn_is_jump(&slot))
		path->pc -= 4;
	for (;;) {
		while (step(search))
			continue;
		if (search->found || !search->untried_count)
			return;
		*path = search->untried[--search->untried_count];
	}
}

enum frame_kind lookahead_to_exit(const struct machine *machine,
				  const struct frame_registers *start,
				  struct frame_registers *after)
{
	struct path_search search = { .machine = machine, .exit = FRAME_INNERMOST };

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
	struct path_search search = { .machine = machine, .goal = &goal };

	explore(&search, start);
	return search.found;
}
