/*
 * Finds the allocators: those of the C library, those that the configuration names, and any pair
 * that has the signatures of malloc and free and shares a variable.
 */
#include "tools/machine/allocators.h"

#include "cpu/core/observer.h"
#include "cpu/isa/fold.h"
#include "support/image/signatures.h"
#include "tools/check/memory/checker.h"

enum { STANDARD_FAMILY, CONFIGURED_FAMILY, FIRST_GUESSED_FAMILY };
enum { CALLS_FOLLOWED = 2, LONGEST_FUNCTION = 1 << 16, SMALLEST_TABLE = 8 };

/*
 * Adds the writable symbol at `address` to `variables`. An address that is formed but not accessed
 * may be the end of the previous array, so it counts only for a symbol of SMALLEST_TABLE bytes.
 */
static void add_variable(struct checker *checker, struct intern_table *variables, uint32_t address,
			 bool is_accessed)
{
	const struct linked_section *section = shadow_section_at(&checker->shadow, address);
	const struct symbol *symbol =
		section && section->writable ? image_symbol_at(checker->image, address) : NULL;

	if (!symbol || (!is_accessed && symbol->size < SMALLEST_TABLE))
		return;
	if (intern(variables, &symbol->address, sizeof(symbol->address)) == INTERN_FAILED)
		checker->out_of_memory = true;
}

/* The addresses that a function has built in its registers so far. */
struct built_addresses {
	struct known gpr[GPR_COUNT];
	uint32_t whole; /* bit n: rn holds a full address, not yet seen to be a section anchor */
};

static void forget(struct checker *checker, struct intern_table *variables,
		   struct built_addresses *built, uint32_t registers)
{
	for (uint32_t i = 0; i < GPR_COUNT; i++) {
		if ((built->whole & registers) >> i & 1)
			add_variable(checker, variables, built->gpr[i].value, false);
		built->gpr[i].is_known &= !(registers >> i & 1);
	}
	built->whole &= ~registers;
}

/* GCC reaches a file's variables from one section anchor, so the symbol there is not a use. */
static void track_addresses(struct checker *checker, struct intern_table *variables,
			    struct built_addresses *built, const struct insn *insn)
{
	bool adds = insn->opcode == OP_addi || insn->opcode == OP_ori;
	struct known base = built->gpr[insn->a];
	struct known result = insn_fold(insn, 0, base, built->gpr[insn->b]);
	bool has_base = (adds || insn_access(insn)) && base.is_known;
	uint32_t address = adds ? result.value : base.value + insn->immediate;

	if (has_base &&
	    image_symbol_at(checker->image, address) != image_symbol_at(checker->image, base.value))
		built->whole &= ~(1U << insn->a);
	if (has_base && !adds)
		add_variable(checker, variables, address, true);
	forget(checker, variables, built, insn_registers_written(insn));
	if (insn->opcode == OP_movhi || (has_base && adds)) {
		built->gpr[insn->d] = result;
		built->whole |= (uint32_t)adds << insn->d;
	}
}

/* Adds the variables that a function reaches by l.movhi, and those of its callees `calls` deep. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_variables_of(struct checker *checker, struct intern_table *variables, uint32_t pc,
			     uint32_t calls)
{
	const struct symbol *function = image_function_at(checker->image, pc);
	const struct code_section *code = shadow_contents_at(&checker->shadow, pc);
	struct built_addresses built = { 0 };

	if (!function || !code || function->size > LONGEST_FUNCTION)
		return;
	for (pc = function->address;
	     pc - function->address < function->size && pc - code->address <= code->size - 4;
	     pc += 4) {
		struct insn insn = decode(load_be32(code->bytes + (pc - code->address)));

		track_addresses(checker, variables, &built, &insn);
		if (calls && (insn.opcode == OP_jal || insn.opcode == OP_j) &&
		    pc + insn.immediate - function->address >= function->size)
			add_variables_of(checker, variables, pc + insn.immediate, calls - 1);
	}
	forget(checker, variables, &built, UINT32_MAX);
}

static bool refers_to_any(struct checker *checker, uint32_t pc, uint32_t calls,
			  const struct intern_table *variables)
{
	struct intern_table own = { 0 };
	bool found = false;

	add_variables_of(checker, &own, pc, calls);
	for (uint32_t i = 0; i < own.count && !found; i++)
		found = intern_find(variables, intern_data(&own, i), sizeof(pc)) != INTERN_FAILED;
	intern_clear(&own);
	return found;
}

static bool is_listed(const struct heap_checker *heap, uint32_t address)
{
	for (size_t i = 0; i < heap->allocators.count; i++)
		if (heap->allocators.items[i].function.address == address)
			return true;
	return false;
}

static bool calls_allocator(const struct checker *checker, const struct symbol *function)
{
	for (uint32_t pc = function->address; pc - function->address < function->size; pc += 4) {
		struct insn insn = inspect_insn(checker->machine, pc);

		if (insn.opcode == OP_jal && is_listed(&checker->heap, pc + insn.immediate))
			return true;
	}
	return false;
}

bool heap_is_helper(struct checker *checker, uint32_t pc)
{
	struct heap_checker *heap = &checker->heap;
	const struct symbol *function;
	bool is_helper;

	if (intern_find(&heap->helpers, &pc, sizeof(pc)) != INTERN_FAILED)
		return true;
	if (intern_find(&heap->non_helpers, &pc, sizeof(pc)) != INTERN_FAILED)
		return false;
	function = image_function_at(checker->image, pc);
	/* malloc_usable_size finds the header from its argument alone. */
	is_helper = function && (strstr(function->name, "malloc_usable_size") ||
				 (refers_to_any(checker, pc, 0, &heap->variables) &&
				  !calls_allocator(checker, function)));
	intern(is_helper ? &heap->helpers : &heap->non_helpers, &pc, sizeof(pc));
	return is_helper;
}

static void add(struct checker *checker, struct allocator allocator)
{
	uint32_t address = allocator.function.address;

	if (is_listed(&checker->heap, address) ||
	    !cpu_hook_function(checker->machine->cpu, address, false))
		return;
	checker->out_of_memory |= !vector_push(&checker->heap.allocators, allocator);
	add_variables_of(checker, &checker->heap.variables, address, CALLS_FOLLOWED);
}

/* Adds the standard and configured allocators, reusing a recorded run's list to warn only once. */
static bool add_named(struct checker *checker, struct error *err)
{
	struct machine *machine = checker->machine;
	struct allocator_list own = { 0 };
	const struct allocator_list *list = machine->allocators.count ? &machine->allocators : &own;
	bool found =
		list->count || allocators_find(&own, machine->setup.config, checker->image, err);
	const struct recorded_allocator *functions = list->items;

	for (size_t i = 0; found && i < list->count; i++) {
		bool is_standard = allocator_is_standard(checker->image, functions[i].address);

		add(checker, (struct allocator){ functions[i],
						 is_standard ? STANDARD_FAMILY : CONFIGURED_FAMILY,
						 .is_standard = is_standard });
	}
	vector_free(&own);
	return found;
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

static bool shares_with_listed(struct checker *checker, uint32_t pc)
{
	return refers_to_any(checker, pc, CALLS_FOLLOWED + 1, &checker->heap.variables);
}

/* Adds the would-be allocators that share a variable with `first`, if one of them is a free. */
static void guess_family(struct checker *checker, const struct signature *signatures, size_t count,
			 struct recorded_allocator first, uint32_t family)
{
	struct intern_table variables = { 0 };
	struct recorded_allocator other;
	bool has_free = false;

	add_variables_of(checker, &variables, first.address, CALLS_FOLLOWED);
	for (size_t i = 0; i < count; i++)
		has_free |= guess_function(&signatures[i], &other) && other.role == ROLE_FREE &&
			    refers_to_any(checker, other.address, CALLS_FOLLOWED, &variables);
	for (size_t i = 0; has_free && i < count; i++)
		if (guess_function(&signatures[i], &other) &&
		    refers_to_any(checker, other.address, CALLS_FOLLOWED, &variables))
			add(checker, (struct allocator){ other, family, .is_guess = true });
	intern_clear(&variables);
}

bool heap_find_allocators(struct checker *checker, struct error *err)
{
	struct signatures list = { 0 };

	if (!add_named(checker, err))
		return false;
	checker->out_of_memory |= !image_signatures(checker->image, &list);
	for (size_t i = 0; i < list.count; i++) {
		struct recorded_allocator function;

		if (guess_function(&list.items[i], &function) && function.role == ROLE_ALLOCATE &&
		    !is_listed(&checker->heap, function.address) &&
		    !shares_with_listed(checker, function.address))
			guess_family(checker, list.items, list.count, function,
				     FIRST_GUESSED_FAMILY + (uint32_t)i);
	}
	vector_free(&list);
	return !checker->out_of_memory || fail_no_memory(err);
}
