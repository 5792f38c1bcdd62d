/*
 * Emits a block's timing, without modelling the pipeline. Guards test that the block's cache lines
 * are the most recently used of their sets; the cost then comes from the timing memo's table
 * (cpu/translator/memo/memo.h). If either step fails, a side exit (compiled_walks.c) is taken.
 */
#include "cpu/core/access.h"
#include "cpu/translator/x86_64/emit.h"

#define ENTRY_FIELD(entry, member) \
	at((entry).reg, (entry).value + offsetof(struct memo_entry, member))

void fail_guard_if(struct emission *e, enum x86_condition condition)
{
	uint32_t back = x86_jump(e->hot, condition, e->cold->position);

	x86_alu(e->cold, OR, QWORD, reg(REG_PIPELINE), imm(DATA_GUARD_FAILED));
	x86_jump(e->cold, ALWAYS, back);
}

static struct memo_path path_of(const struct emission *e, enum exit_index exit)
{
	const struct block_key *key = &e->translation->key;

	return (struct memo_path){
		.insns = e->ir->insns,
		.count = e->ir->count,
		.pc = key->pc,
		.paddr = paddr_of(key->mapping, key->pc, false),
		.flags = e->translator->cpu->flags,
		.taken = exit == EXIT_TAKEN,
	};
}

void emit_timed_entry(struct emission *e)
{
	struct memo_path path = path_of(e, EXIT_ONWARD);

	x86_alu(e->hot, CMP, DWORD, reg(REG_BUDGET),
		imm(memo_worst_case(e->translator->memo, &path)));
	x86_jump(e->hot, IF_LESS, emit_leave_stub(e, LEFT_FOR_BUDGET));
}

static void jump_unless_recent(struct emission *e, uint32_t line, uint32_t to)
{
	int64_t set = line & (e->translator->cpu->timed_memory.icache.sets - 1);

	x86_alu(e->hot, CMP, DWORD, at(REG_CPU, CPU_OFFSET(timed_memory.icache.recent) + 4 * set),
		imm(line));
	x86_jump(e->hot, IF_NOT_EQUAL, to);
}

/*
 * A block's I-cache refills are made at its exit, but a store to code must see those that come
 * before it. So the block's lines up to the store are watched (mem/stale.h) beforehand. For a line
 * that cannot be watched, the code bails out unless the line is in the cache already and the block
 * is too short to evict it.
 */
void emit_refill_guards(struct emission *e)
{
	struct cpu *cpu = e->translator->cpu;
	const struct cache *cache = &cpu->timed_memory.icache;
	uint32_t paddr = paddr_of(e->translation->key.mapping, e->translation->key.pc, false);
	uint32_t first = paddr >> cache->line_bits;
	uint32_t last = (paddr + 4 * e->index) >> cache->line_bits;

	if (!(e->mode & BLOCK_ICACHE) || paddr & PADDR_UNCACHED)
		return;
	for (uint32_t line = first; line <= last; line++) {
		if (coherence_watch_code(cpu, line << cache->line_bits))
			continue;
		if (line - first < cache->sets)
			jump_unless_recent(e, line, bailout_stub(e));
		else
			x86_jump(e->hot, ALWAYS, bailout_stub(e));
	}
}

/* Guards an I-cache line, once per path. A failure jumps to the stub that emit_lookup writes. */
static void guard_line(struct emission *e, struct memo_path *path, uint32_t paddr)
{
	const struct cache *cache = &e->translator->cpu->timed_memory.icache;
	uint32_t line = paddr >> cache->line_bits;

	for (uint32_t i = 0; i < path->guarded_count; i++)
		if (path->guarded_lines[i] == line)
			return;
	path->guarded_lines[path->guarded_count++] = line;
	jump_unless_recent(e, line, e->cold->position);
}

/*
 * Guards the block's lines. After a mispredicted branch the timing model also fetches the first
 * word of either path, so those two lines are guarded too.
 */
static void guard_fetches(struct emission *e, struct memo_path *path)
{
	const struct insn *jump = &e->ir->insns[e->ir->jump];

	for (uint32_t i = 0; i < path->count; i++)
		guard_line(e, path, path->paddr + 4 * i);
	if (timing_model(&e->translator->cpu->config.timing)->caches.wrong_path_fetches &&
	    e->ir->jump < e->ir->count && insn_info(jump)->opclass == OPCLASS_BRANCH &&
	    path->taken != ((int32_t)jump->immediate < 0)) {
		guard_line(e, path, path->paddr + 4 * path->count);
		guard_line(e, path, path->paddr + 4 * e->ir->jump + jump->immediate);
	}
}

void emit_entry_use(const struct translator *translator, struct assembler *x,
		    struct x86_operand entry)
{
	x86_alu(x, SUB, QWORD, reg(REG_BUDGET), ENTRY_FIELD(entry, cost));
	x86_alu(x, ADD, QWORD, ENTRY_FIELD(entry, uses), imm(1));
	if (translator->cpu->recorder) {
		x86_mov(x, DWORD, reg(RCX), ENTRY_FIELD(entry, tag));
		x86_mov(x, DWORD, at(REG_TRACE, 0), reg(RCX));
	}
	x86_mov(x, QWORD, reg(REG_PIPELINE), ENTRY_FIELD(entry, next));
}

static void emit_lookup(struct emission *e, const struct memo_path *path)
{
	struct side_exit side_exit = { .path = memo_add_path(e->translator->memo, path) };
	struct x86_operand entry = at(REG_PIPELINE, side_exit.path);

	if (path->guarded_count) {
		x86_alu(e->cold, OR, QWORD, reg(REG_PIPELINE), imm(FETCH_GUARD_FAILED));
		side_exit.jumps[side_exit.jump_count++] =
			x86_jump(e->cold, ALWAYS, e->cold->position + X86_JUMP_BYTES);
	}
	x86_alu(e->hot, CMP, DWORD, reg(REG_PIPELINE), ENTRY_FIELD(entry, key));
	side_exit.jumps[side_exit.jump_count++] = x86_jump(e->hot, IF_NOT_EQUAL, e->cold->position);
	emit_entry_use(e->translator, e->hot, entry);
	side_exit.back = e->hot->position;
	add_side_exit(e->translator, side_exit.path / MEMO_PATH_STRIDE, side_exit);
}

void emit_timed_exit(struct emission *e, enum exit_index exit)
{
	struct memo_path path = path_of(e, exit);

	if (e->mode & BLOCK_ICACHE && !(path.paddr & PADDR_UNCACHED))
		guard_fetches(e, &path);
	emit_lookup(e, &path);
	emit_trace_advance(e);
}
