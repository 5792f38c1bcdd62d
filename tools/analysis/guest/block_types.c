/*
 * Runs the code after a call on made-up values: one for the result, and one for the frame's
 * address. The type is that of the first pointer that DWARF places where the result has got to.
 */
#include "tools/analysis/guest/block_types.h"

#include "cpu/isa/abi.h"
#include "cpu/isa/fold.h"
#include "support/base/bits.h"
#include "support/image/call_frames.h"
#include "support/image/debug_info.h"
#include "support/image/instructions.h"

#define RESULT 0xfeedc0d0U
#define FRAME 0xfdff0000U

enum { MAX_STEPS = 160, MAX_PATHS = 8, MAX_COPIES = 4, MAX_LOCALS = 128, LARGEST_FRAME = 1 << 16 };
enum { LONGEST_PRELUDE = 1 << 16 };

/* The state on one path through the function. */
struct path {
	uint32_t pc;
	uint32_t gpr[GPR_COUNT], known;		     /* bit n of `known`: gpr[n] is valid */
	const struct data_type *pointers[GPR_COUNT]; /* the type of each that was loaded; or NULL */
	uint32_t copies[MAX_COPIES], copy_count;     /* the addresses that hold the result */
};

struct search {
	struct image *image;
	const struct symbol *function;
	bool has_delay_slots;
	struct path paths[MAX_PATHS];
	uint32_t path_count, steps;
	struct variable locals[MAX_LOCALS]; /* in scope at the instruction in hand */
	size_t local_count;
	struct result_use use;
};

static struct known value_of(const struct path *path, uint32_t number)
{
	return (struct known){ path->known >> number & 1, path->gpr[number] };
}

static void set_value(struct path *path, uint32_t number, struct known value)
{
	path->gpr[number] = value.is_known ? value.value : 0;
	path->known = (path->known & ~(1U << number)) | (uint32_t)value.is_known << number;
}

static bool holds_result(const struct path *path, uint32_t number)
{
	return path->known >> number & 1 && path->gpr[number] == RESULT;
}

static bool is_copy(const struct path *path, uint32_t address)
{
	for (uint32_t i = 0; i < path->copy_count; i++)
		if (path->copies[i] == address)
			return true;
	return false;
}

static bool read_copy(const void *path, uint32_t address, void *to, size_t size)
{
	if (size != 4 || !is_copy(path, address))
		return false;
	store_be32(to, RESULT);
	return true;
}

/* Those of outer functions come first, since an inlined one may see only a base of the type. */
static void find_locals(struct search *search, const struct path *path)
{
	struct inlined_call inlined[MAX_INLINED_CALLS];
	size_t depth = image_inlined_calls(search->image, path->pc, inlined, MAX_INLINED_CALLS);
	struct activation activation = {
		.site = path->pc,
		.location = path->pc,
		.gpr = path->gpr,
		.known = UINT32_MAX, /* or a variable in an unknown one has no place */
		.cfa = FRAME,
		.read = read_copy,
		.context = path
	};

	search->local_count = 0;
	for (; activation.inline_depth <= depth; activation.inline_depth++)
		search->local_count += image_locals(search->image, &activation,
						    search->locals + search->local_count,
						    MAX_LOCALS - search->local_count);
}

/* The scalar that starts at the offset; NULL in a union, whose member in use is not known. */
static const struct data_type *scalar_at(const struct data_type *type, uint32_t offset)
{
	while (type && (type->element || type->kind == TYPE_STRUCT)) {
		const struct data_type *outer = type;

		type = outer->element;
		offset %= type ? type->size : UINT32_MAX;
		for (size_t i = 0; !type && i < outer->member_count; i++)
			if (offset - outer->members[i].offset < outer->members[i].size) {
				type = outer->members[i].type;
				offset -= outer->members[i].offset;
			}
	}
	return type && !offset && type->kind != TYPE_UNION ? type : NULL;
}

static const struct data_type *target_of(struct search *search, const struct data_type *pointer)
{
	return pointer && pointer->kind == TYPE_POINTER
		       ? image_pointer_target(search->image, pointer)
		       : NULL;
}

static const struct data_type *variable_at(struct search *search, uint32_t address)
{
	const struct symbol *symbol = image_symbol_at(search->image, address);

	for (const struct variable *at = search->locals; at < search->locals + search->local_count;
	     at++)
		if (at->storage.kind == STORED_IN_MEMORY &&
		    address - at->storage.number < at->type->size)
			return scalar_at(at->type, address - at->storage.number);
	return symbol && symbol->kind == SYMBOL_OBJECT
		       ? scalar_at(image_type_at(search->image, symbol->address),
				   address - symbol->address)
		       : NULL;
}

/* The declared type of the word that a load or store reaches, or NULL. */
static const struct data_type *accessed_type(struct search *search, const struct path *path,
					     const struct insn *insn)
{
	const struct data_type *target = target_of(search, path->pointers[insn->a]);

	for (size_t i = 0; !target && i < search->local_count; i++)
		if (search->locals[i].storage.kind == STORED_IN_REGISTER &&
		    search->locals[i].storage.number == insn->a)
			target = target_of(search, search->locals[i].type);
	if (target && target->size && (int32_t)insn->immediate >= 0)
		return scalar_at(target, insn->immediate % target->size);
	return path->known >> insn->a & 1
		       ? variable_at(search, path->gpr[insn->a] + insn->immediate)
		       : NULL;
}

static void see_assignment(struct search *search, const struct data_type *pointer)
{
	const struct data_type *target = search->use.type ? NULL : target_of(search, pointer);

	if (target && target->member_count)
		search->use.type = target;
}

static void see_locals(struct search *search, const struct path *path)
{
	for (const struct variable *at = search->locals; at < search->locals + search->local_count;
	     at++)
		if ((at->storage.kind == STORED_IN_REGISTER &&
		     holds_result(path, at->storage.number)) ||
		    (at->storage.kind == STORED_AS_BYTES && load_be32(at->storage.bytes) == RESULT))
			see_assignment(search, at->type);
}

/* An array's address plus an unknown index stands for its first element, which has the same type.
 */
static struct known indexed(const struct search *search, struct known a, struct known b)
{
	struct known base = a.is_known ? a : b;
	const struct symbol *symbol = image_symbol_at(search->image, base.value);

	base.is_known &=
		FRAME - base.value < LARGEST_FRAME || (symbol && symbol->kind == SYMBOL_OBJECT);
	return base;
}

static bool is_move(const struct insn *insn)
{
	return (insn->opcode == OP_or && (insn->b == insn->a || !insn->b)) ||
	       (insn->opcode == OP_ori && !insn->immediate);
}

static void compute(const struct search *search, struct path *path, const struct insn *insn)
{
	struct known a = value_of(path, insn->a), b = value_of(path, insn->b);
	struct known result = insn_fold(insn, path->pc, a, b);
	uint32_t written = insn_registers_written(insn) & ~1U;
	const struct data_type *pointer = is_move(insn) ? path->pointers[insn->a] : NULL;

	if (insn->opcode == OP_add && a.is_known != b.is_known) {
		result = indexed(search, a, b);
		pointer = path->pointers[a.is_known ? insn->b : insn->a];
	}
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		if (written >> i & 1) {
			set_value(path, i, i == insn->d ? result : (struct known){ 0 });
			path->pointers[i] = pointer;
		}
}

static void run_insn(struct search *search, struct path *path, const struct insn *insn)
{
	struct known base = value_of(path, insn->a);
	uint32_t address = base.value + insn->immediate;
	const struct data_type *loaded;

	search->steps++;
	find_locals(search, path);
	see_locals(search, path);
	if (insn->opcode == OP_sw && holds_result(path, insn->b)) {
		see_assignment(search, accessed_type(search, path, insn));
		if (base.is_known && path->copy_count < MAX_COPIES)
			path->copies[path->copy_count++] = address;
	}
	loaded = insn->opcode == OP_lwz ? accessed_type(search, path, insn) : NULL;
	compute(search, path, insn);
	if (insn->opcode == OP_lwz && insn->d) {
		path->pointers[insn->d] = loaded;
		if (base.is_known && is_copy(path, address))
			set_value(path, insn->d, known(RESULT));
	}
	path->pc += 4;
}

static void see_call(struct path *path)
{
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		if (!(CALLEE_SAVED >> i & 1)) {
			set_value(path, i, (struct known){ 0 });
			path->pointers[i] = NULL;
		}
}

/* Follows a jump whose delay slot has run. False if the path ends. */
static bool follow_jump(struct search *search, struct path *path, const struct insn *jump,
			uint32_t pc)
{
	if (jump->opcode == OP_jal || jump->opcode == OP_jalr) {
		see_call(path);
	} else if (jump->opcode == OP_j) {
		path->pc = pc + jump->immediate;
	} else if (jump->opcode != OP_jr && search->path_count < MAX_PATHS) {
		search->paths[search->path_count] = *path;
		search->paths[search->path_count++].pc = pc + jump->immediate;
	} else if (jump->opcode == OP_jr && jump->b == LINK_REGISTER &&
		   holds_result(path, RETURN_VALUE)) {
		see_assignment(search, image_result_type(search->image, pc));
		search->use.is_returned = true;
	}
	return jump->opcode != OP_jr;
}

static bool has_result(const struct path *path)
{
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		if (holds_result(path, i))
			return true;
	return path->copy_count != 0;
}

/* Runs one instruction, and the delay slot of a jump. False if the path ends. */
static bool step(struct search *search, struct path *path)
{
	uint32_t pc = path->pc;
	struct insn insn, slot;

	if (pc - search->function->address >= search->function->size || !has_result(path) ||
	    !image_insn_at(search->image, pc, &insn))
		return false;
	run_insn(search, path, &insn);
	if (!insn_is_jump(&insn))
		return true;
	if (search->has_delay_slots && image_insn_at(search->image, path->pc, &slot))
		run_insn(search, path, &slot);
	return follow_jump(search, path, &insn, pc);
}

/* A register as a multiple of the value that one instruction computed, such as an array's length.
 */
struct multiple {
	uint32_t origin, times;
};

static void forget_multiples(struct multiple multiples[GPR_COUNT], uint32_t registers, uint32_t pc)
{
	for (uint32_t i = 0; i < GPR_COUNT; i++)
		if (registers >> i & 1)
			multiples[i] = (struct multiple){ pc * GPR_COUNT + i, 1 };
}

/* Follows the shifts, sums and products by which a compiler multiplies by a constant. */
static void multiply(struct multiple multiples[GPR_COUNT], const struct path *path,
		     const struct insn *insn)
{
	struct multiple a = multiples[insn->a], b = multiples[insn->b];
	struct known left = value_of(path, insn->a), right = value_of(path, insn->b);
	enum opcode opcode = insn->opcode;

	forget_multiples(multiples, insn_registers_written(insn), path->pc);
	if (opcode == OP_slli || (opcode == OP_sll && right.is_known))
		a.times <<= (opcode == OP_slli ? insn->immediate : right.value) % 32;
	else if (opcode == OP_muli || (opcode == OP_mul && right.is_known))
		a.times *= opcode == OP_muli ? insn->immediate : right.value;
	else if (opcode == OP_mul && left.is_known)
		a = (struct multiple){ b.origin, b.times * left.value };
	else if ((opcode == OP_add || opcode == OP_sub) && a.origin == b.origin)
		a.times += opcode == OP_add ? b.times : -b.times;
	else if (!is_move(insn))
		return;
	multiples[insn->d] = a;
}

/*
 * Finds the addresses that the function keeps in registers over the call, and the factors of the
 * call's arguments. The code is taken in a straight line, without its epilogues.
 */
static void run_prelude(struct search *search, struct path *path, uint32_t end)
{
	uint32_t call_end = 0, length = search->has_delay_slots ? 8 : 4;
	struct multiple multiples[GPR_COUNT];
	struct frame_rules rules;
	struct insn insn;

	path->known = 1;
	path->pc = end - (uint32_t)min_u64(end - search->function->address, LONGEST_PRELUDE);
	forget_multiples(multiples, UINT32_MAX, path->pc);
	for (; path->pc < end && image_insn_at(search->image, path->pc, &insn); path->pc += 4) {
		if (path->pc == call_end) {
			see_call(path);
			forget_multiples(multiples, ~(uint32_t)CALLEE_SAVED, path->pc);
		}
		if (insn.opcode == OP_jal || insn.opcode == OP_jalr)
			call_end = path->pc + length;
		if (image_frame_rules(search->image, path->pc, &rules) &&
		    rules.cfa_register < GPR_COUNT)
			set_value(path, rules.cfa_register, known(FRAME - rules.cfa_offset));
		if (insn.opcode == OP_lwz && insn.a == STACK_POINTER && CALLEE_SAVED >> insn.d & 1)
			continue;
		multiply(multiples, path, &insn);
		compute(search, path, &insn);
	}
	for (uint32_t i = 0; i < ARGUMENT_REGISTERS; i++) {
		struct known value = value_of(path, FIRST_ARGUMENT + i);

		search->use.factors[i] =
			value.is_known ? value.value : multiples[FIRST_ARGUMENT + i].times;
	}
	see_call(path);
	path->pc = end;
}

/* Paths take turns, so that one that fails or loops does not use up the steps. */
struct result_use result_use_at(struct image *image, uint32_t return_address, bool has_delay_slots)
{
	struct search search = { .image = image,
				 .function = image_function_at(image, return_address),
				 .has_delay_slots = has_delay_slots,
				 .path_count = 1 };

	if (!search.function)
		return search.use;
	run_prelude(&search, search.paths, return_address);
	set_value(search.paths, RETURN_VALUE, known(RESULT));
	while (search.path_count && search.steps < MAX_STEPS && !search.use.type)
		for (uint32_t i = 0; i < search.path_count; i++)
			if (!step(&search, &search.paths[i]))
				search.paths[i] = search.paths[--search.path_count];
	return search.use;
}

bool result_is_array(const struct result_use *use, uint32_t size)
{
	for (uint32_t i = 0; i < ARGUMENT_REGISTERS; i++)
		if (use->factors[i] && use->factors[i] % use->type->size == 0 &&
		    size % use->factors[i] == 0)
			return true;
	return false;
}
