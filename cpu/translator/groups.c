#include "cpu/translator/groups.h"

#include <stdlib.h>

#include "cpu/core/compute.h"

/* Less than a granule, so that a group's two ends stand for all of it. */
enum { LONGEST_REACH = (1 << GRANULE_BITS) - 2 * WIDTH_32 };

static int32_t offset_of(const struct insn *insn)
{
	return (int32_t)insn->immediate;
}

static uint8_t width_of(const struct insn *insn)
{
	return (uint8_t)datum_width(insn_datum(insn));
}

static bool may_be_grouped(const struct block_ir *ir, uint32_t index)
{
	return insn_access(&ir->insns[index]) && !ir->values[index].a.is_known &&
	       insn_info(&ir->insns[index])->opclass != OPCLASS_ATOMIC;
}

/* The next access with the same base, or else ir->count. l.lwa ends a group, as it sets a mark. */
static uint32_t next_with_base(const struct block_ir *ir, uint32_t index)
{
	const uint32_t base = ir->insns[index].a;

	while (!(ir->writes[index] >> base & 1) && ++index < ir->count &&
	       insn_info(&ir->insns[index])->opclass != OPCLASS_ATOMIC)
		if (ir->insns[index].a == base && insn_access(&ir->insns[index]))
			return index;
	return ir->count;
}

/* False if the access is too far away, or cannot be aligned together with the others. */
static bool join(struct access_group *group, const struct insn *insn)
{
	const int32_t offset = offset_of(insn);
	const uint8_t width = (uint8_t)max_u64(group->width, width_of(insn));
	const int32_t aligned = width > group->width ? offset : group->low;
	const int32_t low = offset < group->low ? offset : group->low;
	const int32_t high = offset > group->high ? offset : group->high;

	if (high - low > LONGEST_REACH ||
	    (offset - group->low) % (int32_t)min_u64(group->width, width_of(insn)))
		return false;
	group->low = low - ((low - aligned) & (width - 1));
	group->high = high - ((high - aligned) & (width - 1));
	group->width = width;
	group->bits |= insn_access(insn) & (ACCESS_READ | ACCESS_WRITE);
	return true;
}

/* False if the stored words would no longer lie within MARKED_WORDS. */
static bool join_marks(struct access_group *group, const struct insn *insn)
{
	const int32_t word = (offset_of(insn) - group->first_stored) / 4;
	const uint32_t back = word < 0 ? (uint32_t)-word : 0;
	uint32_t words;

	if (abs(word) >= MARKED_WORDS)
		return false;
	words = (uint32_t)group->stored_words << back | 1U << (word + (int32_t)back);
	if (words >> MARKED_WORDS)
		return false;
	group->stored_words = (uint8_t)words;
	group->first_stored -= 4 * (int32_t)back;
	return true;
}

/* A store that does not fit with those before it starts anew. Returns the leader for the marks. */
static struct access_group *group_marks(struct access_group *leader, struct access_group *own,
					const struct insn *insn)
{
	if (insn->opcode != OP_sw)
		return leader;
	if (leader && join_marks(leader, insn)) {
		leader->marks_role = LEADS;
		own->marks_role = FOLLOWS;
		return leader;
	}
	own->first_stored = offset_of(insn);
	own->stored_words = 1;
	return own;
}

static void gather(const struct block_ir *ir, struct access_group *groups, uint32_t first)
{
	struct access_group *leader = &groups[first];
	struct access_group *marks_leader = group_marks(NULL, leader, &ir->insns[first]);

	leader->low = leader->high = offset_of(&ir->insns[first]);
	leader->width = width_of(&ir->insns[first]);
	leader->bits = insn_access(&ir->insns[first]) & (ACCESS_READ | ACCESS_WRITE);
	for (uint32_t i = next_with_base(ir, first); i < ir->count; i = next_with_base(ir, i)) {
		if (groups[i].role != STANDS_ALONE || !join(leader, &ir->insns[i]))
			continue;
		leader->role = LEADS;
		groups[i].role = FOLLOWS;
		marks_leader = group_marks(marks_leader, &groups[i], &ir->insns[i]);
	}
}

void find_groups(const struct block_ir *ir, struct access_group *groups)
{
	for (uint32_t i = 0; i < ir->count; i++)
		if (groups[i].role == STANDS_ALONE && may_be_grouped(ir, i))
			gather(ir, groups, i);
}
