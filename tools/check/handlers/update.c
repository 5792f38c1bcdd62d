#include "tools/check/handlers/update.h"

#include "support/base/range.h"

/* r0 and r1 would pass a dependence on to everything. */
static const uint64_t NEVER_DEPENDENT = 1 << 0 | 1 << STACK_POINTER;

struct update update_begin(struct variable variable, uint32_t pc, uint32_t d)
{
	return (struct update){ variable, pc, .registers = (uint64_t)1 << d & ~NEVER_DEPENDENT };
}

static uint32_t find_copy(const struct update *update, uint32_t address)
{
	uint32_t i = 0;

	while (i < update->copy_count && update->copies[i] != (address & ~3U))
		i++;
	return i;
}

static void follow_store(struct update *update, uint32_t address, bool depends)
{
	uint32_t i = find_copy(update, address);

	if (i < update->copy_count && !depends)
		update->copies[i] = update->copies[--update->copy_count];
	else if (i == update->copy_count && i < MAX_COPIES && depends)
		update->copies[update->copy_count++] = address & ~3U;
}

/* A load depends on its address too, as in `head = head->next`. */
static void follow_registers(struct update *update, const struct insn *insn, bool loads_copy)
{
	bool depends = loads_copy || (update->registers & insn_reads(insn) &&
				      insn_info(insn)->opclass != OPCLASS_SYSTEM);
	uint64_t written = insn_writes(insn);

	update->registers &= ~written;
	if (depends && !insn_is_jump(insn))
		update->registers |= written & ~NEVER_DEPENDENT;
	update->has_tested |= (update->registers & FLAG_BIT) != 0;
}

enum update_progress update_follow(struct update *update, const struct insn *insn, uint8_t access,
				   uint32_t address)
{
	bool writes = access & ACCESS_WRITE;
	bool is_shared = access && !(update->local_bases >> insn->a & 1);

	if (access && ranges_overlap(range_at(address, access_size(access)),
				     range_at(update->variable.address, update->variable.size)))
		return writes && insn->opcode != OP_swa && update_reaches(update, insn)
			       ? UPDATE_WRITTEN
			       : UPDATE_ABANDONED;
	update->has_loaded |= (is_shared && !writes) || insn->opcode == OP_sys;
	update->has_stored |= (is_shared && writes) || insn->opcode == OP_sys;
	update->has_set_spr |= insn->opcode == OP_mtspr;
	if (writes)
		follow_store(update, address, update_reaches(update, insn));
	follow_registers(update, insn,
			 access && !writes && find_copy(update, address) < update->copy_count);
	return update->registers || update->copy_count ? UPDATE_OPEN : UPDATE_ABANDONED;
}
