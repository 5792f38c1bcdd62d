/* The translation cache: finds, links and drops translations. internal.h defines the terms. */
#include <string.h>

#include "cpu/translator/internal.h"

/* How many blocks are laid out one after another, so that none needs a jump to the next. */
enum { MAX_RUN_OF_BLOCKS = 6 };

/* After FREE_REWRITES, each rewrite of a page doubles how long it is interpreted. */
enum { FREE_REWRITES = 4, MAX_PATIENCE_BITS = 16 };

static struct translation *newest_at(struct translator *translator, const struct code_page *page,
				     uint32_t pc)
{
	uint32_t number = page ? page->starting_at[pc / 4 % PAGE_INSNS] : 0;

	return number ? &translator->translations[number - 1] : NULL;
}

static struct translation *find(struct translator *translator, const struct block_key *key)
{
	const struct code_page *page = translator->cpu->code.pages[physical_pc(key) >> PAGE_BITS];
	struct translation *translation = newest_at(translator, page, key->pc);

	while (translation &&
	       (translation->key.mapping != key->mapping || translation->key.mode != key->mode))
		translation = translation->next_at_address;
	return translation;
}

static uint64_t virtual_page_bit(uint32_t pc)
{
	return UINT64_C(1) << (pc >> PAGE_BITS) % 64;
}

static struct translation *translate(struct translator *translator, struct code_page *page,
				     const struct block_key *key)
{
	struct translation *translation = &translator->translations[translator->count++];
	struct block_ir ir;

	*translation = (struct translation){
		.key = *key,
		.next_at_address = newest_at(translator, page, key->pc),
		.next_in_page = page->translations,
	};
	page->translations = translation;
	page->virtual_pages |= virtual_page_bit(key->pc);
	page->starting_at[key->pc / 4 % PAGE_INSNS] = translator->count;
	ir_build(&ir, translator->cpu, key->pc, physical_pc(key), key->mode);
	translation->insns = ir.insns;
	translation->count = ir.count;
	translation->slot_is_apart = ir.slot_is_apart;
	translation->code = translator->hot.position;
	if (ir.count)
		translator->backend->emit(translator, translation, &ir);
	memset(&page->translated[key->pc / 4 % PAGE_INSNS], true, translation->count);
	return translation;
}

/*
 * Translates the next block in place of the jump to it. This link cannot be undone, and never needs
 * to be, since the blocks of one page are dropped together.
 */
static struct translation *append_successor(struct translator *translator, struct code_page *page,
					    struct translation *last)
{
	struct translation_exit *exit = &last->exits[EXIT_ONWARD];
	struct block_key key = { exit->target_pc, last->key.mapping,
				 last->key.mode | (last->slot_is_apart ? MODE_IN_SLOT : 0) };
	uint32_t end = translator->hot.position;
	struct translation *next;

	if (!translator->backend->drop_last_jump || !exit->jump || key.pc % PAGE_BYTES == 0 ||
	    find(translator, &key) ||
	    !code_at(translator->cpu, &translator->cpu->code, physical_pc(&key)))
		return NULL;
	translator->backend->drop_last_jump(translator);
	next = translate(translator, page, &key);
	if (!next->count)
		translator->hot.position = end;
	return next;
}

bool has_room(const struct translator *translator)
{
	uint32_t last_start = HALF_BUFFER_BYTES - MAX_RUN_OF_BLOCKS * MAX_TRANSLATION_BYTES;

	return translator->count <= MAX_TRANSLATIONS - MAX_RUN_OF_BLOCKS &&
	       (!translator->memo ||
		memo_paths_left(translator->memo) > MAX_RUN_OF_BLOCKS * EXIT_COUNT) &&
	       translator->hot.position < last_start &&
	       translator->cold.position < HALF_BUFFER_BYTES + last_start;
}

static bool is_worth_translating(struct code_page *page)
{
	return page->rewrites <= FREE_REWRITES ||
	       page->visits++ >> min_u64(page->rewrites, MAX_PATIENCE_BITS);
}

struct translation *find_or_translate(struct translator *translator, const struct block_key *key)
{
	struct cpu *cpu = translator->cpu;
	struct translation *first = find(translator, key);
	struct translation *last;
	struct code_page *page;

	if (first)
		return first->count ? first : NULL;
	if (code_is_crowded(&cpu->code) || !code_at(cpu, &cpu->code, physical_pc(key)))
		return NULL;
	page = cpu->code.pages[physical_pc(key) >> PAGE_BITS];
	translator->must_flush |= !has_room(translator);
	if (translator->must_flush || !is_worth_translating(page))
		return NULL;
	if (translator->backend->align)
		translator->backend->align(translator);
	first = last = translate(translator, page, key);
	for (uint32_t i = 1; last && i < MAX_RUN_OF_BLOCKS; i++)
		last = append_successor(translator, page, last);
	return first->count ? first : NULL;
}

void link_exit(struct translator *translator, struct translation_exit *exit, struct translation *to)
{
	translator->backend->patch_jump(translator, exit->jump, to->code);
	exit->next_incoming = to->incoming;
	to->incoming = exit;
}

static struct jump_cache_entry *jump_cache_entry(const struct translator *translator, uint32_t pc)
{
	return &translator->cpu->translator_tables.jump_cache[pc / 4 % JUMP_CACHE_ENTRIES];
}

void link_register_jumps(struct translator *translator, const struct translation *to)
{
	*jump_cache_entry(translator, to->key.pc) = (struct jump_cache_entry){
		.key = to->key.pc ^ mode_key(to->key.mode),
		.code = translator->buffer.executable + to->code,
	};
}

uint32_t cached_code(const struct translator *translator, uint32_t pc)
{
	const struct jump_cache_entry *entry = jump_cache_entry(translator, pc);

	if (pc % 4 || entry->key != (pc ^ translator->cpu->translator_tables.mode_key))
		return 0;
	return (uint32_t)((const uint8_t *)entry->code - translator->buffer.executable);
}

void unlink_translation(struct translator *translator, struct translation *translation)
{
	for (struct translation_exit *exit = translation->incoming; exit;
	     exit = exit->next_incoming)
		translator->backend->patch_jump(translator, exit->jump, exit->stub);
	translation->incoming = NULL;
	jump_cache_entry(translator, translation->key.pc)->key = 0;
}

static void forget_translations(struct code_page *page)
{
	if (!page->translations)
		return;
	page->translations = NULL;
	page->virtual_pages = 0;
	memset(page->translated, false, sizeof(page->translated));
	memset(page->starting_at, 0, sizeof(page->starting_at));
}

static void drop_translations(struct translator *translator, struct code_page *page)
{
	for (struct translation *dead = page->translations; dead; dead = dead->next_in_page)
		unlink_translation(translator, dead);
	forget_translations(page);
}

void translator_drop_page(struct translator *translator, struct code_page *page)
{
	drop_translations(translator, page);
	page->rewrites++;
	page->visits = 0;
}

static bool reaches(const struct translation *translation, uint32_t pc)
{
	for (; translation; translation = translation->next_in_page)
		if (pc - translation->key.pc <= 4 * (translation->count + 1))
			return true;
	return false;
}

void translator_drop_address(struct translator *translator, uint32_t pc)
{
	const uint64_t near = virtual_page_bit(pc) | virtual_page_bit(pc - PAGE_BYTES);

	for (struct code_page *page = translator->cpu->code.first; page; page = page->next) {
		if (page->virtual_pages & near && reaches(page->translations, pc)) {
			drop_translations(translator, page);
			translator->must_leave = true;
		}
	}
}

void translator_flush(struct translator *translator)
{
	struct cpu *cpu = translator->cpu;

	for (struct code_page *page = cpu->code.first; page; page = page->next)
		forget_translations(page);
	if (translator->count)
		memset(cpu->translator_tables.jump_cache, 0,
		       sizeof(cpu->translator_tables.jump_cache));
	if (translator->memo)
		memo_forget_paths(translator->memo);
	translator->watchpoints = cpu->stops.watchpoints;
	translator->count = 0;
	translator->must_flush = false;
	translator->hot = (struct assembler){ .code = translator->buffer.writable };
	translator->cold =
		(struct assembler){ translator->buffer.writable, HALF_BUFFER_BYTES, false };
	translator->backend->start(translator);
}
