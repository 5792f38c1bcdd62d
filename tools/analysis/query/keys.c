/* The table of all keys, and the code of the keys that need only the access and the machine. */
#include "tools/analysis/query/keys.h"

#include "tools/analysis/query/key_env.h"

static int64_t addr_value(struct key_env *env, struct access *access)
{
	(void)env;
	return access->address;
}

/* An access that the MMU refused has no physical address. */
static int64_t paddr_value(struct key_env *env, struct access *access)
{
	const struct trace_block *block = access->block;
	uint32_t faults = access->insn + 1 == block->insn_count ? block->flags : 0;
	uint32_t physical = block->physical_pc + 4 * access->insn;

	if (access->bits == ACCESS_INSN)
		return block->flags & BLOCK_IMMU && faults & BLOCK_FETCH_FAULT ? NO_VALUE
									       : physical;
	if (!(block->flags & BLOCK_DMMU))
		return access->address;
	validity_align(&access->validity[AXIS_ADDRESS], access->address, PAGE_BITS);
	if (faults & BLOCK_DATA_FAULT ||
	    !replay_physical(env->replay, block->flags, access->address, &physical))
		return NO_VALUE;
	return physical;
}

static int64_t pc_value(struct key_env *env, struct access *access)
{
	(void)env;
	return access->pc;
}

static int64_t cycle_value(struct key_env *env, struct access *access)
{
	(void)env;
	return (int64_t)min_u64(access->cycle, INT64_MAX);
}

static int64_t align_address(struct access *access, uint32_t bits)
{
	return (int64_t)validity_align(&access->validity[AXIS_ADDRESS], access->address, bits);
}

static int64_t address_value(struct key_env *env, struct access *access)
{
	return align_address(access, env->group_bits);
}

static int64_t page_value(struct key_env *env, struct access *access)
{
	(void)env;
	return align_address(access, PAGE_BITS);
}

static const struct recorded_cache *cache_of(const struct key_env *env, const struct access *access)
{
	const struct recording_context *context = env->replay->context;
	const struct recorded_cache *cache =
		access->bits == ACCESS_INSN ? &context->icache : &context->dcache;

	return is_power_of_two(cache->sets) && is_power_of_two(cache->line_bytes) ? cache : NULL;
}

static int64_t cacheline_value(struct key_env *env, struct access *access)
{
	const struct recorded_cache *cache = cache_of(env, access);

	return cache ? align_address(access, log2_u64(cache->line_bytes)) : NO_VALUE;
}

static int64_t set_value(struct key_env *env, struct access *access)
{
	const struct recorded_cache *cache = cache_of(env, access);
	int64_t physical = paddr_value(env, access);
	uint32_t line_bits;

	if (!cache || physical == NO_VALUE)
		return NO_VALUE;
	line_bits = log2_u64(cache->line_bytes);
	align_address(access, line_bits);
	return physical >> line_bits & (cache->sets - 1);
}

/* The access's offset in the memory behind the L2 or the SDRAM controller, known for `bytes`
 * around. */
static int64_t hierarchy_offset(struct key_env *env, struct access *access, uint32_t bytes)
{
	const struct hierarchy_config *hierarchy = &env->replay->context->timing.hierarchy;
	const int64_t physical = paddr_value(env, access);

	if (physical == NO_VALUE)
		return NO_VALUE;
	validity_cut(&access->validity[AXIS_ADDRESS], (uint64_t)physical, hierarchy->base);
	validity_cut(&access->validity[AXIS_ADDRESS], (uint64_t)physical,
		     hierarchy->base + hierarchy->size);
	if (!hierarchy_covers(hierarchy, (uint32_t)physical))
		return NO_VALUE;
	align_address(access, log2_u64(bytes));
	return physical - hierarchy->base;
}

static int64_t l2_set_value(struct key_env *env, struct access *access)
{
	const struct hierarchy_config *hierarchy = &env->replay->context->timing.hierarchy;
	const int64_t offset = hierarchy->l2.enabled
				       ? hierarchy_offset(env, access, hierarchy->l2.line_bytes)
				       : NO_VALUE;

	return offset == NO_VALUE
		       ? NO_VALUE
		       : (hierarchy->base + offset) / hierarchy->l2.line_bytes % hierarchy->l2.sets;
}

static int64_t sdram_value(struct key_env *env, struct access *access,
			   uint32_t (*part)(const struct sdram_config *config, uint32_t offset))
{
	const struct sdram_config *sdram = &env->replay->context->timing.hierarchy.sdram;
	const int64_t offset =
		sdram->enabled ? hierarchy_offset(env, access, sdram->row_bytes) : NO_VALUE;

	return offset == NO_VALUE ? NO_VALUE : part(sdram, (uint32_t)offset);
}

static int64_t bank_value(struct key_env *env, struct access *access)
{
	return sdram_value(env, access, sdram_bank);
}

static int64_t row_value(struct key_env *env, struct access *access)
{
	return sdram_value(env, access, sdram_row);
}

static int64_t region_value(struct key_env *env, struct access *access)
{
	const struct recording_context *context = env->replay->context;
	int64_t physical = paddr_value(env, access);

	for (size_t i = 0; physical != NO_VALUE && i < context->region_count; i++) {
		const struct recorded_region *region = &context->regions[i];

		validity_cut(&access->validity[AXIS_ADDRESS], (uint64_t)physical, region->base);
		validity_cut(&access->validity[AXIS_ADDRESS], (uint64_t)physical,
			     region->base + region->size);
		if ((uint64_t)physical - region->base < region->size)
			return env->regions[i];
	}
	return env->regions[context->region_count];
}

static int64_t cpu_value(struct key_env *env, struct access *access)
{
	(void)access;
	return env->replay ? env->replay->core : 0;
}

static int64_t mode_value(struct key_env *env, struct access *access)
{
	return env->modes[!!(access->block->flags & BLOCK_SUPERVISOR)];
}

static int64_t kind_value(struct key_env *env, struct access *access)
{
	return env->kinds[(access->bits & ACCESS_KINDS) / 2];
}

static int64_t width_value(struct key_env *env, struct access *access)
{
	(void)env;
	return access->bits & ACCESS_WIDTHS;
}

static int64_t interval_value(struct key_env *env, struct access *access)
{
	struct intervals *intervals = env->intervals;
	uint64_t cycle = (uint64_t)cycle_value(env, access);

	while (intervals->growth && cycle / intervals->length >= intervals->limit)
		intervals->length *= intervals->growth;
	return (int64_t)validity_round(&access->validity[AXIS_TIME], cycle, intervals->length);
}

static int64_t interval_finalize(struct key_env *env, enum key_id id, int64_t value)
{
	(void)id;
	return interval_start(env->intervals, value);
}

static int64_t tally_value(struct key_env *env, struct access *access)
{
	(void)access;
	return env->tally;
}

static int64_t client_code_value(struct key_env *env, struct access *access)
{
	return env->request->client->code_value(env->request->client->self, access);
}

static int64_t run_value(struct key_env *env, struct access *access)
{
	(void)access;
	return env->run;
}

enum {
	PHYSICAL = BY_ADDRESS | BY_MAPPING,
	DATA = BY_ADDRESS | BY_OBJECTS | BY_SYMBOLS,
	CODE = BY_CODE | BY_SYMBOLS,
};

const struct key all_keys[KEY_COUNT] = {
	[KEY_ADDR] = { "addr", SHAPE_ADDRESS, BY_ADDRESS | IN_CLASSIC, addr_value, NULL,
		       AXIS_ADDRESS },
	[KEY_PADDR] = { "paddr", SHAPE_ADDRESS, PHYSICAL, paddr_value, NULL, AXIS_ADDRESS },
	[KEY_PC] = { "pc", SHAPE_ADDRESS, IN_CLASSIC, .value = pc_value },
	[KEY_CYCLE] = { "cycle", SHAPE_NUMBER, BY_TIME, cycle_value, NULL, AXIS_TIME },
	[KEY_ADDRESS] = { "address", SHAPE_ADDRESS, BY_ADDRESS | IN_CLASSIC,
			  .value = address_value },
	[KEY_PAGE] = { "page", SHAPE_ADDRESS, BY_ADDRESS | IN_CLASSIC, .value = page_value },
	[KEY_CACHELINE] = { "cacheline", SHAPE_ADDRESS, BY_ADDRESS, .value = cacheline_value },
	[KEY_SET] = { "set", SHAPE_NUMBER, PHYSICAL, .value = set_value },
	[KEY_L2_SET] = { "l2set", SHAPE_NUMBER, PHYSICAL, .value = l2_set_value },
	[KEY_BANK] = { "bank", SHAPE_NUMBER, PHYSICAL, .value = bank_value },
	[KEY_ROW] = { "row", SHAPE_NUMBER, PHYSICAL, .value = row_value },
	[KEY_REGION] = { "region", SHAPE_NAME, PHYSICAL, .value = region_value },
	[KEY_SECTION] = { "section", SHAPE_NAME, BY_ADDRESS | BY_OBJECTS, section_value,
			  .finalize = entity_finalize },
	[KEY_OBJECT] = { "object", SHAPE_NAME, DATA, object_value, .finalize = entity_finalize },
	[KEY_FIELD] = { "field", SHAPE_NAME, DATA, field_value, .finalize = entity_finalize },
	[KEY_ALLOCATION] = { "allocation", SHAPE_NAME, DATA, allocation_value,
			     .finalize = entity_finalize },
	[KEY_IMAGE] = { "image", SHAPE_NAME, BY_CODE, .value = image_value },
	[KEY_FUNCTION] = { "function", SHAPE_NAME, CODE, .value = function_value },
	[KEY_LINE] = { "line", SHAPE_NAME, BY_CODE, line_value, .finalize = line_finalize },
	[KEY_BLOCK] = { "block", SHAPE_NAME, CODE, .value = block_value },
	[KEY_CONTEXT] = { "context", SHAPE_NAME, BY_CONTEXT | BY_SYMBOLS, context_value,
			  .finalize = context_finalize },
	[KEY_TASK] = { "task", SHAPE_NAME, BY_TASK, task_value, .finalize = entity_finalize },
	[KEY_TID] = { "tid", SHAPE_NUMBER, BY_TASK, .value = tid_value },
	[KEY_PID] = { "pid", SHAPE_NUMBER, BY_TASK, .value = pid_value },
	[KEY_PROCESS] = { "process", SHAPE_NAME, BY_TASK, task_value,
			  .finalize = process_finalize },
	[KEY_HANDLER] = { "handler", SHAPE_NAME, BY_TASK, handler_value,
			  .finalize = handler_finalize },
	[KEY_CPU] = { "cpu", SHAPE_NUMBER, IN_CLASSIC, .value = cpu_value },
	[KEY_MODE] = { "mode", SHAPE_NAME, 0, .value = mode_value },
	[KEY_KIND] = { "kind", SHAPE_NAME, IN_CLASSIC, .value = kind_value },
	[KEY_WIDTH] = { "width", SHAPE_NUMBER, IN_CLASSIC, .value = width_value },
	[KEY_INTERVAL] = { "interval", SHAPE_NUMBER, BY_TIME, interval_value,
			   .finalize = interval_finalize },
	[KEY_PHASE] = { "phase", SHAPE_NAME, BY_PHASE, phase_value, .finalize = entity_finalize },
	[KEY_SIZE] = { "size", SHAPE_BYTES, DATA, .value = size_value },
	[KEY_LIFETIME] = { "lifetime", SHAPE_CYCLES, DATA, lifetime_value,
			   .finalize = lifetime_finalize },
	[KEY_RUN] = { "run", SHAPE_NAME, IN_CLASSIC, .value = run_value },
	[KEY_INSIDE] = { "function", SHAPE_NUMBER, BY_CONTEXT | BY_SYMBOLS, .value = inside_value },
	[KEY_TALLY] = { "tally", SHAPE_NUMBER, 0, .value = tally_value },
	[KEY_CLIENT_CODE] = { "code", SHAPE_NUMBER, BY_CODE, .value = client_code_value },
	[KEY_CONTEXT_NUMBER] = { "context", SHAPE_NUMBER, BY_CONTEXT, .value = context_value },
};

enum key_id key_named(const char *name)
{
	for (uint32_t id = 0; id < NAMED_KEY_COUNT; id++)
		if (strcmp(all_keys[id].name, name) == 0)
			return id;
	return KEY_COUNT;
}

uint32_t keys_traits(key_set keys)
{
	uint32_t traits = 0;

	for (; keys; keys &= keys - 1)
		traits |= all_keys[first_key(keys)].traits;
	return traits;
}

key_set keys_provisional(void)
{
	key_set keys = 0;

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (all_keys[id].finalize)
			keys |= KEY_BIT(id);
	return keys;
}
