#include "tools/check/memory/taint.h"

#include <inttypes.h>

#include "cpu/isa/alu.h"
#include "cpu/isa/fold.h"
#include "tools/check/memory/report.h"

static struct taint taint_of(const struct checker *checker, uint32_t number)
{
	return checker->slow_flags & SLOW_TAINT(number) ? checker->taints.registers[number]
							: (struct taint){ 0 };
}

static void set_taint(struct checker *checker, uint32_t number, struct taint taint)
{
	checker->taints.registers[number] = taint;
	set_slow_flag(checker, SLOW_TAINT(number), taint.bits);
}

static void describe_origin(struct checker *checker, struct check_report *report,
			    const struct taint_origin *origin)
{
	report->finding.related[0] =
		(struct backtrace){ .label = "read at", .depth = 1, .pcs = { origin->pc } };
	if (origin->reason == UNDEFINED_NEW_FRAME)
		stacks_describe_local(checker, report, origin->address);
	else if (origin->reason == UNDEFINED_NEW_BLOCK)
		heap_describe(checker, report, origin->physical_address);
}

/* Reports the use of an undefined register. One report is enough, so the value is then defined. */
static void use(struct checker *checker, uint32_t number, uint32_t pc, const char *how)
{
	struct taint taint = taint_of(checker, number);
	const struct taint_origin *origin = &taint.origin;
	struct check_report report;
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
			set_slow_flag(checker, SLOW_TAINT(i), false);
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

static struct stored_taint *copy_at(struct checker *checker, uint32_t physical_address)
{
	return &checker->taints.copies[physical_address / 4 % REMEMBERED_COPIES];
}

static struct taint load(struct checker *checker, const struct executed *load)
{
	uint32_t bits = check_load(checker, load);
	uint32_t address = load->physical_address;
	const struct stored_taint *copy = copy_at(checker, address);
	struct taint taint = { .bits = alu_extend(insn_datum(load->insn), bits),
			       .traits = bits == all_bits(load->width) ? TAINT_WHOLE : 0 };
	enum undefined_reason reason;

	if (!bits)
		return taint;
	reason = undefined_reason_of(
		checker->shadow.bytes[address + load->width - 1 - __builtin_ctz(bits) / 8]);
	taint.origin = (struct taint_origin){ load->pc, load->address, address,
					      (uint8_t)load->width, (uint8_t)reason };
	if (reason == UNDEFINED_COPY && copy->word_address == (address & ~3U) && copy->origin.width)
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
			(struct stored_taint){ store->physical_address & ~3U, taint.origin };
	}
	check_store(checker, store,
		    taint.traits & (TAINT_COMPUTED | TAINT_DOUBTFUL) ? 0 : taint.bits);
}

static struct known constant_in(const struct taints *taints, uint32_t number)
{
	return (struct known){ taints->known >> number & 1, taints->constants[number] };
}

/* The immediate, or else register `other` if this block has put a constant there. */
static struct known other_operand(const struct taints *taints, const struct insn *insn,
				  uint32_t other)
{
	return insn_info(insn)->format & OPERAND_B ? constant_in(taints, other)
						   : known(insn->immediate);
}

static void note_constants(struct taints *taints, const struct executed *executed, uint32_t written)
{
	const struct insn *insn = executed->insn;
	struct known result = insn_fold(insn, executed->pc, constant_in(taints, insn->a),
					constant_in(taints, insn->b));

	taints->known = result.is_known ? taints->known | written : taints->known & ~written;
	if (result.is_known)
		taints->constants[insn->d] = result.value;
}

/* In arithmetic and comparisons, one undefined operand makes the whole result undefined. */
static struct taint spread(const struct checker *checker, uint64_t read)
{
	for (read &= checker->slow_flags; read; read &= read - 1) {
		struct taint taint = checker->taints.registers[__builtin_ctzll(read)];

		if (taint.traits & TAINT_WHOLE)
			return (struct taint){ UINT32_MAX, TAINT_WHOLE | TAINT_COMPUTED,
					       taint.origin };
	}
	return (struct taint){ 0 };
}

/* AND and OR are tracked bit by bit, since they set bit fields in words that are undefined. */
static struct taint mask(const struct checker *checker, const struct insn *insn, bool is_and)
{
	bool has_b = insn_info(insn)->format & OPERAND_B;
	bool swapped = has_b && !taint_of(checker, insn->a).bits;
	struct taint taint = taint_of(checker, swapped ? insn->b : insn->a);
	uint32_t other = swapped ? insn->a : insn->b;
	struct taint second = has_b ? taint_of(checker, other) : (struct taint){ 0 };
	struct known constant = other_operand(&checker->taints, insn, other);

	if (second.bits) {
		taint.bits |= second.bits;
		taint.traits |= second.traits;
	} else if (constant.is_known) {
		taint.bits &= is_and ? constant.value : ~constant.value;
	} else {
		taint.traits |= TAINT_DOUBTFUL;
	}
	return taint;
}

static struct taint shift(const struct checker *checker, const struct insn *insn, enum logic how)
{
	struct taint taint = taint_of(checker, insn->a);
	struct known count = other_operand(&checker->taints, insn, insn->b);

	if (!count.is_known)
		return spread(checker,
			      taint.bits == UINT32_MAX ? insn_reads(insn) : SLOW_TAINT(insn->b));
	taint.bits = alu_logic(how, taint.bits, count.value, false);
	return taint;
}

/* Which operand l.cmov chose is not known, so a bit counts as undefined only if it is in both. */
static struct taint choose(const struct checker *checker, const struct insn *insn)
{
	struct taint taint = taint_of(checker, insn->a);

	if (checker->slow_flags & SLOW_TAINT(FLAG_REGISTER))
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
		first.bits = alu_extend(info->variant, first.bits);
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
	uint64_t read = executed->sources;
	uint64_t written = executed->targets;
	struct taint result = { 0 };

	if (executed->access && checker->slow_flags & SLOW_TAINT(insn->a))
		taints_check_address(checker, executed);
	if (executed->access & ACCESS_READ)
		result = load(checker, executed);
	else if (executed->access)
		store(checker, executed);
	else if (read & checker->slow_flags)
		result = see_tainted_operands(checker, executed, read);
	if ((uint32_t)written && executed->is_folded)
		note_constants(&checker->taints, executed, (uint32_t)written);
	checker->slow_flags &= ~written;
	for (; result.bits && written; written &= written - 1)
		set_taint(checker, (uint32_t)__builtin_ctzll(written), result);
}
