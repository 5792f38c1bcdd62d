#include "tools/guest/allocator_code.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "cpu/isa/abi.h"
#include "cpu/isa/fold.h"
#include "support/image/instructions.h"
#include "support/image/signatures.h"

enum {
	CALLS_FOLLOWED = 2,
	LONGEST_FUNCTION = 1 << 16,
	SMALLEST_TABLE = 8,
	LONGEST_ADVICE = 900,
	MOST_FREES = 2
};

static bool is_writable(const struct allocator_code *code, uint32_t address)
{
	const struct linked_section *sections = code->linkage.sections.items;

	for (size_t i = code->linkage.sections.count; i--;)
		if (address - sections[i].address < sections[i].size)
			return sections[i].writable;
	return false;
}

/*
 * Adds the writable symbol at `address` to `variables`. An address that is formed but not accessed
 * may be the end of the previous array, so it counts only for a symbol of SMALLEST_TABLE bytes.
 */
static void add_variable(struct allocator_code *code, struct intern_table *variables,
			 uint32_t address, bool is_accessed)
{
	const struct symbol *symbol =
		is_writable(code, address) ? image_symbol_at(code->image, address) : NULL;

	if (!symbol || (!is_accessed && symbol->size < SMALLEST_TABLE))
		return;
	if (intern(variables, &symbol->address, sizeof(symbol->address)) == INTERN_FAILED)
		code->out_of_memory = true;
}

/* The addresses that a function has built in its registers so far. */
struct built_addresses {
	struct known gpr[GPR_COUNT];
	uint32_t whole; /* bit n: rn holds a full address, not yet seen to be a section anchor */
};

static void forget(struct allocator_code *code, struct intern_table *variables,
		   struct built_addresses *built, uint32_t registers)
{
	for (uint32_t left = registers; left; left &= left - 1) {
		uint32_t i = (uint32_t)__builtin_ctz(left);

		if (built->whole >> i & 1)
			add_variable(code, variables, built->gpr[i].value, false);
		built->gpr[i].is_known = false;
	}
	built->whole &= ~registers;
}

/* GCC reaches a file's variables from one section anchor, so the symbol there is not a use. */
static void track_addresses(struct allocator_code *code, struct intern_table *variables,
			    struct built_addresses *built, const struct insn *insn)
{
	bool adds = insn->opcode == OP_addi || insn->opcode == OP_ori;
	struct known base = built->gpr[insn->a];
	struct known result = insn_fold(insn, 0, base, built->gpr[insn->b]);
	bool has_base = (adds || insn_access(insn)) && base.is_known;
	uint32_t address = adds ? result.value : base.value + insn->immediate;

	if (has_base &&
	    image_symbol_at(code->image, address) != image_symbol_at(code->image, base.value))
		built->whole &= ~(1U << insn->a);
	if (has_base && !adds)
		add_variable(code, variables, address, true);
	forget(code, variables, built, insn_registers_written(insn));
	if (insn->opcode == OP_movhi || (has_base && adds)) {
		built->gpr[insn->d] = result;
		built->whole |= (uint32_t)adds << insn->d;
	}
}

/* Adds the variables that a function reaches by l.movhi, and those of its callees `calls` deep. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_variables_of(struct allocator_code *code, struct intern_table *variables,
			     uint32_t pc, uint32_t calls)
{
	const struct symbol *function = image_function_at(code->image, pc);
	struct built_addresses built = { 0 };
	struct insn insn;

	if (!function || function->size > LONGEST_FUNCTION)
		return;
	for (pc = function->address;
	     pc - function->address < function->size && image_insn_at(code->image, pc, &insn);
	     pc += 4) {
		track_addresses(code, variables, &built, &insn);
		if (calls && (insn.opcode == OP_jal || insn.opcode == OP_j) &&
		    pc + insn.immediate - function->address >= function->size)
			add_variables_of(code, variables, pc + insn.immediate, calls - 1);
	}
	forget(code, variables, &built, UINT32_MAX);
}

static bool refers_to_any(struct allocator_code *code, uint32_t pc, uint32_t calls,
			  const struct intern_table *variables)
{
	struct intern_table own = { 0 };
	bool found = false;

	add_variables_of(code, &own, pc, calls);
	for (uint32_t i = 0; i < own.count && !found; i++)
		found = intern_find(variables, intern_data(&own, i), sizeof(pc)) != INTERN_FAILED;
	intern_clear(&own);
	return found;
}

/* Whether the function at `pc` has a call of one of these. */
static bool calls_any(const struct allocator_code *code, uint32_t pc,
		      const struct allocator_list *callees)
{
	const struct symbol *function = image_function_at(code->image, pc);
	struct insn insn;

	for (pc = function ? function->address : 0;
	     function && pc - function->address < function->size &&
	     image_insn_at(code->image, pc, &insn);
	     pc += 4)
		if (insn.opcode == OP_jal && allocators_at(callees, pc + insn.immediate))
			return true;
	return false;
}

bool allocator_code_open(struct allocator_code *code, struct image *image,
			 const struct allocator_list *allocators)
{
	code->image = image;
	code->allocators = allocators;
	if (!image_linkage(image, &code->linkage))
		return false;
	for (size_t i = 0; i < allocators->count; i++)
		add_variables_of(code, &code->variables, allocators->items[i].function.address,
				 CALLS_FOLLOWED);
	return !code->out_of_memory;
}

void allocator_code_close(struct allocator_code *code)
{
	linkage_free(&code->linkage);
	intern_clear(&code->variables);
}

bool allocator_code_resembles_walker(struct allocator_code *code, uint32_t pc)
{
	return refers_to_any(code, pc, 0, &code->variables) &&
	       !calls_any(code, pc, code->allocators);
}

/*
 * Whether the signature could be that of malloc, realloc or free; fills in `function`. The last
 * parameter is the size or the block, and one before it may point to the heap.
 */
static bool guess_function(const struct signature *signature, struct recorded_allocator *function)
{
	uint32_t count = signature->parameter_count;
	const enum value_class *last = &signature->parameters[count ? count - 1 : 0];
	enum value_class before = count > 1 ? last[-1] : CLASS_NOTHING;

	*function = (struct recorded_allocator){ .address = signature->address, .bytes = 1 };
	if (signature->result != CLASS_VOID_POINTER) {
		function->role = ROLE_FREE;
		function->pointer_argument = count;
		return *last == CLASS_VOID_POINTER && count <= 2 &&
		       (before == CLASS_NOTHING || before == CLASS_OTHER_POINTER);
	}
	function->size_argument = count;
	if (before == CLASS_VOID_POINTER) {
		function->role = ROLE_REALLOCATE;
		function->pointer_argument = count - 1;
	}
	return *last == CLASS_SIZE && before != CLASS_OTHER && before != CLASS_SIZE;
}

static void append(char line[LONGEST_ADVICE], const char *format, ...) PRINTF_LIKE(2);

static void append(char line[LONGEST_ADVICE], const char *format, ...)
{
	size_t length = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + length, LONGEST_ADVICE - length, format, arguments);
	va_end(arguments);
}

/* Leaves out the keys that have their defaults. */
static void append_section(char line[LONGEST_ADVICE], const struct allocator *allocator)
{
	const struct recorded_allocator *function = &allocator->function;

	append(line, " section allocator function = \"%s\"", allocator->name);
	if (function->role != ROLE_ALLOCATE)
		append(line, " role = %s", function->role == ROLE_FREE ? "free" : "realloc");
	if (function->pointer_argument > 1)
		append(line, " pointer_arg = %" PRIu32, function->pointer_argument);
	if (function->size_argument > (function->role == ROLE_REALLOCATE ? 2 : 1))
		append(line, " size_arg = %" PRIu32, function->size_argument);
	append(line, " end");
}

/* Adds the candidates that are frees, or else those that are not, and reach one of the variables.
 */
static size_t add_sharers(struct allocator_code *code, const struct allocator_list *candidates,
			  bool frees, uint32_t calls, const struct intern_table *variables,
			  struct allocator_list *group)
{
	size_t before = group->count;

	/* A function that calls one of the group, as a task may, is no free. */
	for (const struct allocator *at = candidates->items; at != vector_end(candidates); at++)
		if (at->name && (at->function.role == ROLE_FREE) == frees &&
		    refers_to_any(code, at->function.address, calls, variables) &&
		    !(frees && calls_any(code, at->function.address, group)))
			code->out_of_memory |= !vector_push(group, *at);
	return group->count - before;
}

/*
 * Moves the candidates that share a variable with the function at `first` into `group`. False if
 * none could be its free, or so many that the variable is more likely a lock or a setting.
 */
static bool take_group(struct allocator_code *code, struct allocator_list *candidates,
		       uint32_t first, struct allocator_list *group)
{
	struct intern_table variables = { 0 };
	size_t frees = SIZE_MAX;

	add_variables_of(code, &variables, first, CALLS_FOLLOWED);
	for (uint32_t calls = CALLS_FOLLOWED + 1; frees > MOST_FREES && calls--;) {
		group->count = 0;
		add_sharers(code, candidates, false, calls, &variables, group);
		frees = add_sharers(code, candidates, true, calls, &variables, group);
	}
	intern_clear(&variables);
	for (struct allocator *at = candidates->items; at != vector_end(candidates); at++)
		if (allocators_at(group, at->function.address))
			at->name = NULL;
	return frees && frees <= MOST_FREES && allocators_at(group, first);
}

static void find_candidates(struct allocator_code *code, struct allocator_list *candidates)
{
	struct signatures signatures = { 0 };

	code->out_of_memory |= !image_signatures(code->image, &signatures);
	for (size_t i = 0; i < signatures.count; i++) {
		const struct symbol *symbol =
			image_function_at(code->image, signatures.items[i].address);
		struct allocator candidate = { .name = symbol ? symbol->name : NULL };

		if (symbol && guess_function(&signatures.items[i], &candidate.function) &&
		    !allocators_at(code->allocators, symbol->address) &&
		    allocators_classify(code->allocators, symbol->linkage_name) == NO_ALLOCATOR)
			code->out_of_memory |= !vector_push(candidates, candidate);
	}
	vector_free(&signatures);
}

void allocator_code_suggest(struct allocator_code *code,
			    void (*advise)(void *context, const char *line), void *context)
{
	struct allocator_list candidates = { 0 }, group = { 0 };

	find_candidates(code, &candidates);
	for (size_t i = 0; i < candidates.count; i++) {
		const struct allocator first = candidates.items[i];
		char line[LONGEST_ADVICE] = "";

		/* A wrapper of a listed allocator reaches that one's variables. */
		if (!first.name || first.function.role != ROLE_ALLOCATE ||
		    refers_to_any(code, first.function.address, CALLS_FOLLOWED + 1,
				  &code->variables) ||
		    !take_group(code, &candidates, first.function.address, &group))
			continue;
		append(line,
		       "%s looks like an allocator, but is not followed; if it is one, configure:",
		       first.name);
		for (size_t j = 0; j < group.count; j++)
			append_section(line, &group.items[j]);
		if (strlen(line) < LONGEST_ADVICE - 1)
			advise(context, line);
	}
	allocators_free(&candidates);
	allocators_free(&group);
}
