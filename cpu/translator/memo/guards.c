/* Says which guards a block has. guards.h defines the terms. */
#include "cpu/translator/memo/guards.h"

#include "cpu/core/internal.h"
#include "cpu/translator/memo/run_guards.h"

static const struct cache_policy *policy_of(const struct cpu *cpu)
{
	return &timing_model(&cpu->config.timing)->caches;
}

static uint32_t line_of(const struct cpu *cpu, uint32_t paddr)
{
	return paddr >> cpu->timed_memory.icache.line_bits;
}

void count_guards(const struct cpu *cpu, struct memo_path *path)
{
	uint32_t last = path->paddr + 4 * (path->count - 1);

	if (path->flags & BLOCK_ICACHE && !(path->paddr & PADDR_UNCACHED))
		path->guard_counts[SIDE_FETCH] =
			(uint8_t)(line_of(cpu, last) - line_of(cpu, path->paddr) + 1);
	for (uint32_t i = 0; i < path->count; i++)
		path->guard_counts[SIDE_DATA] += has_data_guard(cpu, path->flags, &path->insns[i]);
}

/*
 * After a mispredicted branch, the model looks for the first word of the wrong path. A model that
 * looks ahead mostly meets a new line where a block has been cut.
 */
static bool model_looks_beyond(const struct cpu *cpu, const struct memo_path *path, uint32_t jump)
{
	const struct insn *branch = &path->insns[jump];

	if (jump == path->count)
		return policy_of(cpu)->looks_ahead;
	return policy_of(cpu)->wrong_path_fetches && insn_info(branch)->opclass == OPCLASS_BRANCH &&
	       path->taken != ((int32_t)branch->immediate < 0);
}

void guard_target(const struct cpu *cpu, struct memo_path *path, uint32_t jump)
{
	const uint32_t lines = path->guard_counts[SIDE_FETCH];

	path->target = jump < path->count && !path->taken
			       ? path->paddr + 4 * jump + path->insns[jump].immediate
			       : path->paddr + 4 * path->count;
	path->has_target = lines && model_looks_beyond(cpu, path, jump) &&
			   line_of(cpu, path->target) - line_of(cpu, path->paddr) >= lines;
}

uint32_t guarded_paddr(const struct cpu *cpu, const struct memo_path *path, uint32_t line)
{
	return line ? (line_of(cpu, path->paddr) + line) << cpu->timed_memory.icache.line_bits
		    : path->paddr;
}

struct guard guard_of_line(const struct cpu *cpu, const struct memo_path *path, uint32_t line)
{
	uint32_t first_insn = (guarded_paddr(cpu, path, line) - path->paddr) / 4;

	return (struct guard){
		.index = (uint8_t)(path->guard_counts[SIDE_FETCH] - 1 - line),
		.is_silent = !policy_of(cpu)->notes_promotions || first_insn + 1 < path->count,
	};
}

bool needs_data_guard(const struct cpu *cpu, uint32_t flags, uint8_t access)
{
	return flags & BLOCK_DCACHE &&
	       (access & ACCESS_READ || (access && policy_of(cpu)->write_allocate));
}

bool has_data_guard(const struct cpu *cpu, uint32_t flags, const struct insn *insn)
{
	return needs_data_guard(cpu, flags, insn_access(insn));
}

/* Whether only loads follow this one, up to an instruction that is no access and not the last. */
static bool ends_unnoticed(const struct memo_path *path, const struct insn *insn)
{
	const struct insn *end = path->insns + path->count;

	while (insn < end && insn_access(insn) & ACCESS_READ)
		insn++;
	return end - insn > 1 && !insn_access(insn);
}

struct guard guard_of_access(const struct cpu *cpu, const struct memo_path *path,
			     const struct insn *insn, uint32_t left)
{
	struct guard guard = { .index = (uint8_t)(left - 1), .is_silent = true };

	if (!policy_of(cpu)->notes_promotions)
		return guard;
	guard.is_silent = cpu->config.timing.arbiter == ARBITER_NONE && ends_unnoticed(path, insn);
	for (; guard.is_silent && insn > path->insns && insn_access(insn - 1) & ACCESS_READ; insn--)
		guard.loads_before++;
	return guard;
}

void list_guards(const struct cpu *cpu, const struct memo_path *path, struct guard_list *list)
{
	const uint32_t lines = path->guard_counts[SIDE_FETCH];
	uint32_t left = path->guard_counts[SIDE_DATA];

	*list = (struct guard_list){ 0 };
	if (lines)
		list->last_line = guard_of_line(cpu, path, lines - 1);
	for (const struct insn *insn = path->insns; insn < path->insns + path->count; insn++) {
		const bool writes = insn_access(insn) & ACCESS_WRITE;
		struct guarded_access access = {
			.has_guard = has_data_guard(cpu, path->flags, insn),
			.needs_main = writes || !(path->flags & BLOCK_DCACHE),
		};

		if (!insn_access(insn))
			continue;
		if (writes && hierarchy_exists(&cpu->config.timing.hierarchy))
			list->deferrals = key_flag(KEY_DEFERRED_L2);
		if (access.has_guard)
			access.guard = guard_of_access(cpu, path, insn, left--);
		list->guarded |= (uint64_t)access.has_guard << list->access_count;
		list->accesses[list->access_count++] = access;
	}
}
