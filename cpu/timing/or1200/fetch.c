/* The OR1200's instruction side, a cycle at a time: the IMMU, the I-cache and its bus interface. */
#include <string.h>

#include "cpu/timing/or1200/stages.h"

enum { WORDS_TO_END_BURST = 2 }; /* that still come after the cache has given a burst up */

static bool is_on_own_page(const struct or1200_step *step, uint32_t offset)
{
	return !(((step->insn->pc + offset) ^ step->insn->pc) >> PAGE_BITS);
}

static bool is_known(const struct or1200_step *step, uint32_t offset)
{
	return !step->lost && !(step->insn->flags & BLOCK_FETCH_FAULT) &&
	       (!(step->insn->flags & BLOCK_IMMU) || is_on_own_page(step, offset));
}

/* The physical address that is being fetched. The instruction's own stands in for an unknown one.
 */
static uint32_t fetch_address(const struct or1200_step *step)
{
	return step->insn->paddr + (is_known(step, step->offset) ? step->offset : 0);
}

static uint32_t request_at(const struct or1200_step *step, enum cache_request request,
			   uint32_t paddr)
{
	return step->probe->request_at(step->probe, request, paddr);
}

struct insn or1200_insn_at(const struct or1200_step *step, uint32_t offset)
{
	if (!is_known(step, offset))
		return (struct insn){ .opcode = OP_nop };
	return decode(request_at(step, REQUEST_INSTRUCTION_WORD, step->insn->paddr + offset));
}

/* The response for a transfer that the port asks for from the next cycle on. */
static uint32_t read_memory(struct or1200_step *step, uint32_t address, bool bursts)
{
	const struct timing_config *config = step->config;
	const struct or1200_state *state = step->state;
	uint32_t traffic = 0;

	if (step->read_address == address + 2)
		return step->read_response;
	step->read_address = address + 2;
	step->read_response = request_at(step, REQUEST_FETCH_DELAY, address);
	if (hierarchy_exists(&config->hierarchy) && !step->dry)
		traffic = request_at(step, bursts ? REQUEST_L2_ICACHE_REFILL : REQUEST_L2_READ,
				     address);
	if (!traffic)
		return step->read_response;
	return step->read_response |
	       finish_l2_request(config, step->probe, MASTER_FETCH, traffic,
				 bus_grant(config, state->bus, MASTER_FETCH, state->now + 1),
				 step->cost);
}

static uint32_t line_mark(const struct or1200_step *step, uint32_t address)
{
	return (address & -step->config->icache.line_bytes) + 1;
}

static bool tag_matches(struct or1200_step *step, uint32_t address)
{
	const struct fetch_stage *fetch = &step->state->fetch;
	const uint32_t line = line_mark(step, address);

	if (address & PADDR_UNCACHED || fetch->tags_busy || line == step->absent_line)
		return false;
	if (line == step->present_line || line == fetch->icache.unfilled)
		return true;
	if (request_at(step, REQUEST_FETCH_IF_PRESENT, address) == OUTCOME_ABSENT) {
		step->absent_line = line;
		return false;
	}
	step->present_line = line;
	return true;
}

/* The address with the tag of one and the index of another. */
static uint32_t splice(const struct or1200_step *step, uint32_t tagged, uint32_t indexed)
{
	const struct cache_config *cache = &step->config->icache;
	const uint32_t index_mask = cache->sets * cache->line_bytes - 1;

	return (tagged & ~index_mask) | (indexed & index_mask);
}

static void know_outcome(struct or1200_step *step)
{
	struct icache *cache = &step->state->fetch.icache;

	if (cache->known != KNOWN_NOTHING)
		return;
	cache->known = KNOWN_HIT;
	if ((is_known(step, step->offset) || step->insn->paddr & PADDR_UNCACHED) &&
	    !tag_matches(step, fetch_address(step))) {
		cache->known = KNOWN_MISS;
		cache->address = fetch_address(step);
	}
}

void or1200_look_up_early(struct or1200_step *step)
{
	const struct fetch_stage *fetch = &step->state->fetch;

	if (fetch->icache.phase == ICACHE_COMPARING && fetch->modes & BLOCK_ICACHE)
		know_outcome(step);
}

/* Whether the tags, which are compared in every cycle until a refill begins, now report a miss. */
static bool compare_tags(struct or1200_step *step)
{
	const struct icache *cache = &step->state->fetch.icache;

	if (cache->phase == ICACHE_MISSED)
		return cache->address & PADDR_UNCACHED ||
		       !tag_matches(step, splice(step, cache->address, cache->indexed));
	if (cache->phase == ICACHE_COMPARING)
		know_outcome(step);
	return cache->known == KNOWN_MISS;
}

void or1200_settle_refill(struct or1200_step *step)
{
	struct icache *cache = &step->state->fetch.icache;

	if (cache->unfilled)
		request_at(step, REQUEST_FETCH, cache->unfilled - 1);
	cache->unfilled = step->present_line = step->absent_line = 0;
}

/*
 * A line that the program is not running is left for the next delay slot to enter in the tags. The
 * translator times a block after its stores, so only there do both engines agree on what is stale.
 */
static void fill_line(struct or1200_step *step, uint32_t running)
{
	struct icache *cache = &step->state->fetch.icache;
	const uint32_t line = line_mark(step, cache->address);

	if (!step->dry && line == line_mark(step, running))
		request_at(step, REQUEST_FETCH, cache->address);
	else
		cache->unfilled = line;
	step->present_line = line;
	step->absent_line = 0;
	step->cost->event_counts[EVENT_COUNTER_IMISS]++;
}

static void hold_bus(struct or1200_step *step)
{
	const struct fetch_port *port = &step->state->fetch.port;

	bus_hold(step->config, &step->state->bus, MASTER_FETCH,
		 port->next_word + (port->words - 1) * response_beat(port->response));
}

void or1200_grant_fetch(struct or1200_step *step)
{
	struct or1200_state *state = step->state;
	struct fetch_port *port = &state->fetch.port;
	const int32_t granted = bus_grant(step->config, state->bus, MASTER_FETCH, state->now);

	step->fetch_bus_wait += granted - state->now;
	port->next_word = granted + response_latency(port->response);
	hold_bus(step);
}

static bool is_acknowledged(const struct fetch_port *port, int32_t now)
{
	return port->words && port->next_word != LONG_AGO && port->next_word <= now;
}

static void start_transfer(struct or1200_step *step, bool bursts)
{
	struct fetch_stage *fetch = &step->state->fetch;
	const bool missed = fetch->modes & BLOCK_ICACHE && fetch->icache.phase == ICACHE_MISSED;

	fetch->port.response =
		read_memory(step, missed ? fetch->icache.address : fetch_address(step), bursts);
	fetch->port.next_word = LONG_AGO;
	fetch->port.bursts = bursts;
	fetch->port.words = (uint8_t)(bursts ? later(line_words(&step->config->icache), 1) : 1);
}

static void give_up_burst(struct or1200_step *step)
{
	struct fetch_port *port = &step->state->fetch.port;

	port->discards = true;
	port->words = WORDS_TO_END_BURST;
	if (port->next_word != LONG_AGO && step->state->bus.holder == MASTER_FETCH)
		hold_bus(step);
}

/* The port takes a request up once it has been made in two successive cycles. */
static void run_port(struct or1200_step *step, bool asked, bool bursts)
{
	struct fetch_port *port = &step->state->fetch.port;
	const bool acknowledged = is_acknowledged(port, step->state->now);
	const bool strobed = asked && (bursts || !acknowledged || port->discards);

	if (!port->words) {
		if (asked && port->strobed)
			start_transfer(step, bursts);
	} else {
		step->fetch_used_bus = true;
		step->fetch_used_device |= response_outcome(port->response) == OUTCOME_DEVICE;
		if (acknowledged) {
			port->next_word = step->state->now + response_beat(port->response);
			port->words--;
		}
		if (!port->words)
			*port = (struct fetch_port){ .next_word = LONG_AGO };
		else if (port->bursts && !bursts && !port->discards &&
			 port->words >= WORDS_TO_END_BURST)
			give_up_burst(step);
	}
	port->strobed = strobed;
}

static void become_idle(struct icache *cache)
{
	*cache = (struct icache){ .unfilled = cache->unfilled };
}

/* What the I-cache sees in one cycle. */
struct icache_inputs {
	bool asked; /* the IMMU passes an address on, to be compared in the next cycle */
	bool misses, word_came;
	uint32_t last_address; /* that fetch presented */
};

static void receive_missing_word(struct or1200_step *step, struct icache_inputs inputs)
{
	struct icache *cache = &step->state->fetch.icache;
	const bool refills = !(cache->address & PADDR_UNCACHED);

	if (refills)
		fill_line(step, inputs.last_address);
	become_idle(cache);
	if (refills) {
		cache->phase = ICACHE_REFILLING;
		cache->words_left = (uint8_t)(line_words(&step->config->icache) - 1);
	}
}

/* A miss keeps its index but takes the tag of the address presented now, as a jump's target. */
static void end_comparison(struct or1200_step *step, struct icache_inputs inputs)
{
	struct icache *cache = &step->state->fetch.icache;

	cache->known = KNOWN_NOTHING;
	cache->has_hit |= !inputs.misses;
	if (!inputs.asked) {
		become_idle(cache);
	} else if (inputs.misses) {
		cache->phase = ICACHE_MISSED;
		cache->indexed = cache->address;
		if (is_known(step, step->offset) && !inputs.word_came)
			cache->address = splice(step, fetch_address(step), cache->address);
		if (inputs.word_came)
			receive_missing_word(step, inputs);
	}
}

/* If the tags match after all, the cache follows fetch, but goes on reading from the bus. */
static void await_word(struct or1200_step *step, struct icache_inputs inputs)
{
	struct icache *cache = &step->state->fetch.icache;

	cache->indexed = cache->address;
	if (inputs.misses && inputs.word_came)
		receive_missing_word(step, inputs);
	else if (!inputs.asked && !cache->has_hit)
		become_idle(cache);
	else if (!inputs.misses && is_known(step, step->offset))
		cache->address = fetch_address(step);
}

static void run_icache(struct or1200_step *step, struct icache_inputs inputs)
{
	struct icache *cache = &step->state->fetch.icache;

	switch (cache->phase) {
	case ICACHE_IDLE:
		if (inputs.asked)
			cache->phase = ICACHE_COMPARING;
		break;
	case ICACHE_COMPARING:
		end_comparison(step, inputs);
		break;
	case ICACHE_MISSED:
		await_word(step, inputs);
		break;
	default:
		if (inputs.word_came && cache->words_left-- <= 1)
			become_idle(cache);
	}
}

static uint32_t page_at(const struct or1200_step *step, uint32_t offset)
{
	return step->lost ? step->state->fetch.page : (step->insn->pc + offset) >> PAGE_BITS;
}

bool or1200_fetch_streams(struct or1200_step *step)
{
	const struct fetch_stage *fetch = &step->state->fetch;
	const uint16_t modes = step->insn->flags & FETCH_MODES;
	const struct fetch_stage streaming = {
		.icache = { .phase = ICACHE_COMPARING, .has_hit = true },
		.port.next_word = LONG_AGO,
		.page = page_at(step, 4),
		.modes = modes | BLOCK_ICACHE,
		.translated = modes & BLOCK_IMMU,
	};

	return fetch->modes == modes && !memcmp(fetch, &streaming, sizeof(streaming)) &&
	       tag_matches(step, step->insn->paddr);
}

static bool is_refused(const struct or1200_step *step)
{
	const struct timed_insn *insn = step->insn;

	return (insn->exception == VECTOR_ITLB_MISS || insn->exception == VECTOR_INSN_PAGE_FAULT) &&
	       !step->lost && is_on_own_page(step, step->offset);
}

/* The last cycle took the target to be in the same page. If it is not, the IMMU held it back. */
static void learn_target(struct or1200_step *step)
{
	struct fetch_stage *fetch = &step->state->fetch;
	const uint32_t page = page_at(step, step->offset);

	if (page != fetch->page && fetch->icache.phase == ICACHE_COMPARING)
		become_idle(&fetch->icache);
	fetch->page = page;
	fetch->went_to_target = false;
}

bool or1200_fetch_cycle(struct or1200_step *step, struct fetch_inputs inputs)
{
	struct fetch_stage *fetch = &step->state->fetch;
	struct icache *cache = &fetch->icache;
	const bool cached = fetch->modes & BLOCK_ICACHE, mapped = fetch->modes & BLOCK_IMMU;
	const bool word_came =
		is_acknowledged(&fetch->port, step->state->now) && !fetch->port.discards;
	const uint32_t last_address = fetch_address(step);

	if (fetch->went_to_target)
		learn_target(step);
	if (!cached)
		become_idle(cache);

	const bool misses = compare_tags(step);
	const bool hit = cache->phase == ICACHE_COMPARING && !misses;
	const bool reading = misses || cache->phase == ICACHE_MISSED;
	const bool refilling = cache->phase == ICACHE_REFILLING;
	const bool answered = hit || (word_came && (reading || !cached));

	/* A word that finds another still waiting for decode is dropped, and fetched again. */
	if (answered && !fetch->saved && !inputs.redirects)
		step->offset += 4;

	const uint32_t page = page_at(step, step->offset);
	const bool wants =
		!fetch->stopped && !fetch->awaits_access && !(answered && inputs.jump_in_decode);
	const bool may_pass = page == fetch->page && (!mapped || fetch->translated);
	const bool refused = mapped && may_pass && is_refused(step);
	const bool asked = wants && may_pass && !refused && !inputs.itlb_is_busy;

	fetch->page = page;
	fetch->translated = mapped && wants && !inputs.itlb_is_busy;
	run_port(step, cached ? reading || refilling : asked,
		 refilling || (misses && !(cache->address & PADDR_UNCACHED)));
	if (cached)
		run_icache(step, (struct icache_inputs){ asked, misses, word_came, last_address });
	return answered || refused;
}
