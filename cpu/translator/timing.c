/* What the translator asks of the timing memo (memo/memo.h). */
#include "cpu/core/access.h"
#include "cpu/translator/internal.h"

static struct memo_path path_of(const struct cpu *cpu, const struct block_key *key,
				const struct insn *insns, uint32_t count)
{
	return (struct memo_path){ .insns = insns,
				   .count = count,
				   .pc = key->pc,
				   .paddr = paddr_of(key->mapping, key->pc, false),
				   .flags = cpu->flags };
}

uint32_t prepare_timing(struct cpu *cpu, struct translation *translation, bool guards_run_early,
			struct memo_path *path)
{
	uint32_t line_mask = -(1U << cpu->timed_memory.icache.line_bits);
	uint32_t unwatched = 0;

	*path = path_of(cpu, &translation->key, translation->insns, translation->count);
	count_guards(cpu, path);
	if (guards_run_early)
		memcpy(translation->guard_counts, path->guard_counts, sizeof(path->guard_counts));
	for (uint32_t i = 0; i < path->guard_counts[SIDE_FETCH]; i++)
		if (!coherence_watch_code(cpu, guarded_paddr(cpu, path, i) & line_mask))
			unwatched |= 1U << i;
	return unwatched;
}

static struct memo_block running_block(struct translator *translator, uint32_t path)
{
	const struct host_frame *frame = &translator->frame;

	translator->cpu->timed_memory.ahead =
		(uint32_t)(translator->granted - frame->budget - translator->withheld);
	return (struct memo_block){ frame->key, frame->budget, path, block_addresses(translator) };
}

/* Ends the run. The result leads to some valid state. */
static struct memo_entry *run_out_of_memory(struct translator *translator)
{
	translator->cpu->out_of_memory = true;
	if (translator->cpu->recorder)
		recorder_abandon(translator->cpu->recorder); /* the block has no tag */
	translator->no_cost.next = translator->frame.key;
	return &translator->no_cost;
}

struct memo_entry *time_block(struct translator *translator, uint32_t path)
{
	const struct memo_block block = running_block(translator, path);
	struct memo_entry *result = memo_time(translator->memo, &block);

	if (UNLIKELY(memo_is_crowded(translator->memo)))
		withhold_budget(translator);
	return LIKELY(result) ? result : run_out_of_memory(translator);
}

bool foresee_timing(struct translator *translator, const struct translation *translation,
		    uint32_t count, uint32_t *cost)
{
	struct memo_path path =
		path_of(translator->cpu, &translation->key, translation->insns, translation->count);

	count_guards(translator->cpu, &path);
	return memo_foresee(translator->memo, translator->frame.key, &path, count, cost);
}

static struct prefix *prefix_at(const struct translator *translator, uint32_t position)
{
	return (struct prefix *)(translator->buffer.writable + position);
}

/* A prefix is kept among the cold code. has_room keeps space and a path free for one. */
static struct prefix *add_prefix(struct translator *translator, struct translation *translation,
				 uint32_t count)
{
	struct memo_path path =
		path_of(translator->cpu, &translation->key, translation->insns, count);
	const uint32_t position =
		translator->cold.position + -translator->cold.position % _Alignof(struct prefix);
	struct prefix *prefix = prefix_at(translator, position);
	struct guard_list *guards = (struct guard_list *)(prefix + 1);

	path.is_prefix = true;
	count_guards(translator->cpu, &path);
	list_guards(translator->cpu, &path, guards);
	*prefix = (struct prefix){ count, memo_add_path(translator->memo, &path),
				   translation->prefixes };
	translation->prefixes = position;
	translator->cold.position =
		position + (uint32_t)(sizeof(*prefix) + guard_list_size(guards->access_count));
	translator->must_flush |= !has_room(translator);
	return prefix;
}

static const struct prefix *find_prefix(struct translator *translator,
					struct translation *translation, uint32_t count)
{
	for (uint32_t at = translation->prefixes; at; at = prefix_at(translator, at)->next)
		if (prefix_at(translator, at)->count == count)
			return prefix_at(translator, at);
	return add_prefix(translator, translation, count);
}

void time_prefix(struct translator *translator, struct translation *translation, uint32_t count)
{
	struct cpu *cpu = translator->cpu;
	struct host_frame *frame = &translator->frame;
	const struct prefix *prefix;
	struct memo_entry *result;

	frame->key = memo_abandon(translator->memo, frame->key, frame->budget,
				  translation->guard_counts);
	if (!count)
		return;
	prefix = find_prefix(translator, translation, count);
	frame->key = run_guards(
		guards_of_frame(translator, 0), memo_path(translator->memo, prefix->path),
		(const struct guard_list *)(prefix + 1), block_addresses(translator));
	result = memo_time_prefix(translator->memo, running_block(translator, prefix->path),
				  cpu->recorder ? &cpu->block : NULL);
	if (!result)
		result = run_out_of_memory(translator);
	result->uses++;
	frame->key = result->next;
	frame->budget -= result->cost;
}
