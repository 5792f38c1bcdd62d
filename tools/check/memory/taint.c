#include "tools/check/memory/taint.h"

#include <inttypes.h>

#include "tools/check/memory/report.h"

static struct taint taint_of(const struct checker *checker, uint32_t number)
{
	return checker->concerns & CONCERN_REGISTER(number) ? checker->taints.registers[number]
							    : (struct taint){ 0 };
}

static void set_taint(struct checker *checker, uint32_t number, struct taint taint)
{
	checker->taints.registers[number] = taint;
	set_concern(checker, CONCERN_REGISTER(number), taint.bits);
}

static void describe_origin(struct checker *checker, struct report *report,
			    const struct origin *origin)
{
	report->finding.others[0] =
		(struct trail){ .label = "read at", .depth = 1, .pcs = { origin->pc } };
	if (origin->lack == LACK_NEW_FRAME)
		stacks_describe_local(checker, report, origin->address);
	else if (origin->lack == LACK_NEW_BLOCK)
		heap_describe(checker, report, origin->address);
}

/* One report is enough for each value, so afterwards it counts as written. */
static void use(struct checker *checker, uint32_t number, uint32_t pc, const char *how)
{
	struct taint taint = taint_of(checker, number);
	const struct origin *origin = &taint.origin;
	struct report report;
	uint8_t *states;

	if (!(taint.traits & TAINT_WHOLE))
		return;
	if (report_begin(checker, &report, FINDING_UNINITIALISED, pc, origin->address)) {
		describe_origin(checker, &report, origin);
		report_send(checker, &report,
			    "a value that was never written %s: %u byte%s at 0x%08" PRIx32 " (%s)",
			    how, origin->width, origin->width == 1 ? "" : "s", origin->address,
			    report.object.text);
	}
	for (uint32_t i = 0; i < TAINTED_REGISTERS; i++)
		if (checker->taints.registers[i].origin.address == origin->address)
			set_concern(checker, CONCERN_REGISTER(i), false);
	states = shadow_at(&checker->shadow, origin->physical_address, origin->width);
	for (uint32_t i = 0; i < origin->width; i++)
		if (states[i] & SHADOW_WRITABLE)
			states[i] |= SHADOW_READABLE;
}

void taints_check_address(struct checker *checker, const struct executed *access)
{
	use(checker, access->insn->a, access->pc, "is used as an address");
}

static uint32_t all_bits(uint32_t width)
{
	return UINT32_MAX >> (32 - 8 * width);
}

static uint32_t extend(uint32_t bits, enum datum datum)
{
	uint32_t width = datum & ~DATUM_SIGNED;

	return datum & DATUM_SIGNED ? sign_extend(bits, 8 * width) : bits & all_bits(width);
}

static struct copy *copy_at(struct checker *checker, uint32_t physical_address)
{
	return &checker->taints.copies[physical_address / 4 % REMEMBERED_COPIES];
}

static struct taint load(struct checker *checker, const struct executed *load)
{
	uint32_t bits = check_load(checker, load);
	uint32_t address = load->physical_address;
	const struct copy *copy = copy_at(checker, address);
	struct taint taint = { .bits = extend(bits, insn_datum(load->insn)),
			       .traits = bits == all_bits(load->width) ? TAINT_WHOLE : 0 };
	enum lack lack;

	if (!bits)
		return taint;
	lack = lack_of(checker->shadow.bytes[address + load->width - 1 - __builtin_ctz(bits) / 8]);
	taint.origin = (struct origin){ load->pc, load->address, address, (uint8_t)load->width,
					(uint8_t)lack };
	if (lack == LACK_COPY && copy->word_address == (address & ~3U) && copy->origin.width)
		taint.origin = copy->origin;
	return taint;
}

static void store(struct checker *checker, const struct executed *store)
{
	uint32_t number = store->insn->b;
	struct taint taint = taint_of(checker, number);

	if (taint.bits & all_bits(store->width)) {
		const struct region *region =
			bus_find(checker->shadow.bus, store->physical_address);

		if (!region || region->kind == REGION_DEVICE) {
			use(checker, number, store->pc, "is written to a device");
			taint.bits = 0;
		} else if (taint.traits & TAINT_COMPUTED) {
			use(checker, number, store->pc, "is used to compute what is stored here");
		}
		*copy_at(checker, store->physical_address) =
			(struct copy){ store->physical_address & ~3U, taint.origin };
	}
	check_store(checker, store,
		    taint.traits & (TAINT_COMPUTED | TAINT_DOUBTFUL) ? 0 : taint.bits);
}

static bool is_known(const struct taints *taints, uint32_t number)
{
	return taints->known >> number & 1;
}

/* The second operand, if it is an immediate or a constant of this block's. */
static bool find_constant(const struct taints *taints, const struct insn *insn, uint32_t other,
			  uint32_t *value)
{
	bool is_immediate = !(insn_info(insn)->format & OPERAND_B);

	*value = is_immediate ? insn->immediate : taints->constants[other];
	return is_immediate || is_known(taints, other);
}

static void note_constants(struct taints *taints, const struct insn *insn, uint32_t written)
{
	uint32_t a = taints->constants[insn->a];
	bool known = is_known(taints, insn->a);

	taints->known &= ~written;
	if (insn->opcode == OP_movhi)
		taints->constants[insn->d] = insn->word << 16;
	else if (known && insn->opcode == OP_ori)
		taints->constants[insn->d] = a | insn->immediate;
	else if (known && insn->opcode == OP_xori)
		taints->constants[insn->d] = a ^ insn->immediate;
	else if (known && insn->opcode == OP_addi)
		taints->constants[insn->d] = a + insn->immediate;
	else
		return;
	taints->known |= 1U << insn->d;
}

/* Of arithmetic and comparisons. */
static struct taint spread(const struct checker *checker, uint64_t read)
{
	for (read &= checker->concerns; read; read &= read - 1) {
		struct taint taint = checker->taints.registers[__builtin_ctzll(read)];

		if (taint.traits & TAINT_WHOLE)
			return (struct taint){ UINT32_MAX, TAINT_WHOLE | TAINT_COMPUTED,
					       taint.origin };
	}
	return (struct taint){ 0 };
}

/* Setting a bit field in a word that has no value yet takes these two. */
static struct taint mask(const struct checker *checker, const struct insn *insn, bool is_and)
{
	bool has_b = insn_info(insn)->format & OPERAND_B;
	bool swapped = has_b && !taint_of(checker, insn->a).bits;
	struct taint taint = taint_of(checker, swapped ? insn->b : insn->a);
	uint32_t other = swapped ? insn->a : insn->b;
	struct taint second = has_b ? taint_of(checker, other) : (struct taint){ 0 };
	uint32_t constant;

	if (second.bits) {
		taint.bits |= second.bits;
		taint.traits |= second.traits;
	} else if (find_constant(&checker->taints, insn, other, &constant)) {
		taint.bits &= is_and ? constant : ~constant;
	} else {
		taint.traits |= TAINT_DOUBTFUL;
	}
	return taint;
}

static struct taint shift(const struct checker *checker, const struct insn *insn, enum logic how)
{
	struct taint taint = taint_of(checker, insn->a);
	uint32_t bits = taint.bits;
	uint32_t count;

	if (!find_constant(&checker->taints, insn, insn->b, &count))
		return spread(checker, bits == UINT32_MAX ? registers_read(insn)
							  : CONCERN_REGISTER(insn->b));
	count %= 32;
	if (how == LOGIC_SLL)
		taint.bits = bits << count;
	else if (how == LOGIC_SRA)
		taint.bits = sign_extend(bits >> count, 32 - count);
	else
		taint.bits = bits >> count | (how == LOGIC_ROR && count ? bits << (32 - count) : 0);
	return taint;
}

/* Which operand was chosen is not known, so both must lack a value. */
static struct taint choose(const struct checker *checker, const struct insn *insn)
{
	struct taint taint = taint_of(checker, insn->a);

	if (checker->concerns & CONCERN_REGISTER(FLAG_REGISTER))
		return taint_of(checker, FLAG_REGISTER);
	taint.bits &= taint_of(checker, insn->b).bits;
	return taint;
}

static struct taint compute(const struct checker *checker, const struct insn *insn, uint64_t read)
{
	const struct insn_info *info = insn_info(insn);
	struct taint first = taint_of(checker, insn->a);

	if (insn->opcode == OP_addi && !insn->immediate)
		return first;
	if (info->opclass == OPCLASS_EXTEND) {
		first.bits = extend(first.bits, info->variant);
		return first;
	}
	if (info->opclass != OPCLASS_LOGIC)
		return spread(checker, read);
	if (info->variant == LOGIC_AND || info->variant == LOGIC_OR)
		return mask(checker, insn, info->variant == LOGIC_AND);
	if (info->variant >= LOGIC_SLL && info->variant <= LOGIC_ROR)
		return shift(checker, insn, info->variant);
	return info->variant == LOGIC_CMOV ? choose(checker, insn) : spread(checker, read);
}

static struct taint see_tainted_operands(struct checker *checker, const struct executed *executed,
					 uint64_t read)
{
	const struct insn *insn = executed->insn;
	enum opclass opclass = insn_info(insn)->opclass;

	if (opclass == OPCLASS_BRANCH)
		use(checker, FLAG_REGISTER, executed->pc, "decides a branch");
	else if (opclass == OPCLASS_JUMP)
		use(checker, insn->b, executed->pc, "is used as the target of a jump");
	else if (insn->opcode == OP_nop)
		use(checker, (uint32_t)__builtin_ctzll(read), executed->pc,
		    "is printed or made the exit status");
	else if (opclass != OPCLASS_SYSTEM && insn->opcode != OP_swa)
		return compute(checker, insn, read);
	return (struct taint){ 0 };
}

void taints_see_instruction(struct checker *checker, const struct executed *executed)
{
	const struct insn *insn = executed->insn;
	uint64_t read = checker->concerns & CONCERN_REGISTERS ? registers_read(insn) : 0;
	uint64_t written = registers_written(insn);
	struct taint result = { 0 };

	if (executed->access && checker->concerns & CONCERN_REGISTER(insn->a))
		taints_check_address(checker, executed);
	if (executed->access & ACCESS_READ)
		result = load(checker, executed);
	else if (executed->access)
		store(checker, executed);
	else if (read & checker->concerns)
		result = see_tainted_operands(checker, executed, read);
	note_constants(&checker->taints, insn, (uint32_t)written);
	checker->concerns &= ~written;
	for (; result.bits && written; written &= written - 1)
		set_taint(checker, (uint32_t)__builtin_ctzll(written), result);
}
