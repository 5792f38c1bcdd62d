/* The OR1200's instruction side, a cycle at a time: the IMMU, the I-cache and its bus interface. */
#include "cpu/timing/or1200/stages.h"

enum {
	WORDS_TO_END_BURST = 2, /* that still come after the cache has given a burst up */
	COMPARISON_TO_BUS = 2,
};

static bool is_on_own_page(const struct or1200_step *step, uint32_t offset)
{
	return !(((step->insn->pc + offset) ^ step->insn->pc) >> PAGE_BITS);
}

static bool is_known(const struct or1200_step *step, uint32_t offset)
{
	return !step->lost && !(step->insn->flags & BLOCK_FETCH_FAULT) &&
	       (!(step->insn->flags & BLOCK_IMMU) || is_on_own_page(step, offset));
}

static uint32_t request_at(const struct or1200_step *step, enum cache_request request,
			   uint32_t offset)
{
	return step->probe->request_at(step->probe, request, step->insn->paddr + offset);
}

struct insn or1200_insn_at(const struct or1200_step *step, uint32_t offset)
{
	if (!is_known(step, offset))
		return (struct insn){ .opcode = OP_nop };
	return decode(request_at(step, REQUEST_INSTRUCTION_WORD, offset));
}

/* What the L2 adds to the response for a request that the port will make in this cycle. */
static uint32_t pass_l2(struct or1200_step *step, enum cache_request request, int32_t cycle)
{
	const struct timing_config *config = step->config;
	const struct bus_tenure bus = step->state->bus;
	const uint32_t traffic = hierarchy_exists(&config->hierarchy) && !step->dry
					 ? request_at(step, request, step->offset)
					 : 0;

	if (!traffic)
		return 0;
	return finish_l2_request(config, step->probe, MASTER_FETCH, traffic,
				 bus_grant(config, bus, MASTER_FETCH, cycle), step->cost);
}

/* The response for reading the word without the cache. An unknown address is timed as the known. */
static uint32_t read_word(struct or1200_step *step, int32_t cycle)
{
	const bool known = is_known(step, step->offset);

	if (step->read_offset == step->offset + 1)
		return step->read_response;
	step->read_offset = step->offset + 1;
	step->read_response =
		step->insn->flags & BLOCK_FETCH_FAULT
			? OUTCOME_MEMORY
			: request_at(step, REQUEST_FETCH_DELAY, known ? step->offset : 0);
	return step->read_response | (known ? pass_l2(step, REQUEST_L2_READ, cycle) : 0);
}

/* Returns the response of a miss, or OUTCOME_HIT, or OUTCOME_ABSENT if no refill may begin. */
static uint32_t look_up(struct or1200_step *step, bool may_refill)
{
	const int32_t request = step->state->now + COMPARISON_TO_BUS;
	const uint32_t line = (step->insn->paddr + step->offset) & -step->config->icache.line_bytes;
	uint32_t response;

	if (step->insn->paddr & PADDR_UNCACHED)
		return may_refill ? read_word(step, request) : OUTCOME_ABSENT;
	if (!is_known(step, step->offset) || step->present_line == line + 1)
		return OUTCOME_HIT;
	response = request_at(step,
			      may_refill && !step->dry ? REQUEST_FETCH : REQUEST_FETCH_IF_PRESENT,
			      step->offset);
	if (response == OUTCOME_ABSENT && !may_refill)
		return response;
	step->present_line = line + 1;
	if (response == OUTCOME_ABSENT)
		return OUTCOME_MISS | response_detail(read_word(step, request)) << OUTCOME_BITS;
	if (response_outcome(response) != OUTCOME_MISS)
		return OUTCOME_HIT;
	return response | pass_l2(step, REQUEST_L2_ICACHE_REFILL, request);
}

/*
 * A miss stays known until its first word has come. The tags count the line as present from the
 * start, but the hardware misses again if it gives the refill up.
 */
static void know_outcome(struct or1200_step *step, bool may_refill)
{
	struct icache *cache = &step->state->fetch.icache;

	if (cache->known != KNOWN_NOTHING)
		return;
	cache->response = look_up(step, may_refill);
	cache->known = cache->response == OUTCOME_HIT ? KNOWN_HIT : KNOWN_MISS;
}

static void forget_outcome(struct icache *cache)
{
	cache->known = KNOWN_NOTHING;
	cache->response = 0;
}

void or1200_look_up_early(struct or1200_step *step, bool may_refill)
{
	const struct fetch_stage *fetch = &step->state->fetch;

	if (fetch->icache.phase == ICACHE_COMPARING && fetch->modes & BLOCK_ICACHE)
		know_outcome(step, may_refill);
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
	const uint32_t response = fetch->icache.phase == ICACHE_MISSED
					  ? fetch->icache.response
					  : read_word(step, step->state->now + 1);

	fetch->port.response = response;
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
	cache->phase = ICACHE_IDLE;
	cache->has_hit = false;
	cache->words_left = 0;
}

static void receive_first_word(struct or1200_step *step, struct icache *cache)
{
	const int32_t words = refill_words(&step->config->icache, cache->response);

	become_idle(cache);
	forget_outcome(cache);
	if (words == 1)
		return;
	cache->phase = ICACHE_REFILLING;
	cache->words_left = (uint8_t)(words - 1);
	step->cost->event_counts[EVENT_COUNTER_IMISS]++;
}

/* `asked` tells whether the IMMU passes an address on in this cycle, to be compared in the next. */
static void run_icache(struct or1200_step *step, bool asked, bool word_came)
{
	struct icache *cache = &step->state->fetch.icache;

	switch (cache->phase) {
	case ICACHE_IDLE:
		if (asked)
			cache->phase = ICACHE_COMPARING;
		break;
	case ICACHE_COMPARING:
		if (cache->known == KNOWN_HIT || cache->response == OUTCOME_ABSENT) {
			cache->has_hit = cache->known == KNOWN_HIT;
			forget_outcome(cache);
			if (!asked)
				become_idle(cache);
		} else if (!asked) {
			become_idle(cache);
		} else if (word_came) {
			receive_first_word(step, cache);
		} else {
			cache->phase = ICACHE_MISSED;
		}
		break;
	case ICACHE_MISSED:
		if (word_came)
			receive_first_word(step, cache);
		else if (!asked && !cache->has_hit)
			become_idle(cache);
		break;
	default:
		if (word_came && cache->words_left-- <= 1)
			become_idle(cache);
	}
}

static uint32_t page_at(const struct or1200_step *step, uint32_t offset)
{
	return step->lost ? step->state->fetch.page : (step->insn->pc + offset) >> PAGE_BITS;
}

static bool is_refused(const struct or1200_step *step)
{
	const struct timed_insn *insn = step->insn;

	return (insn->exception == VECTOR_ITLB_MISS || insn->exception == VECTOR_INSN_PAGE_FAULT) &&
	       !step->lost && is_on_own_page(step, step->offset);
}

bool or1200_fetch_cycle(struct or1200_step *step, struct fetch_inputs inputs)
{
	struct fetch_stage *fetch = &step->state->fetch;
	struct icache *cache = &fetch->icache;
	const bool cached = fetch->modes & BLOCK_ICACHE, mapped = fetch->modes & BLOCK_IMMU;
	const bool running = !fetch->stopped && !fetch->awaits_access;
	const bool word_came =
		is_acknowledged(&fetch->port, step->state->now) && !fetch->port.discards;
	const bool comparing = cached && cache->phase == ICACHE_COMPARING;

	if (comparing)
		know_outcome(step, running && !inputs.itlb_is_busy);

	const bool hit = comparing && cache->known == KNOWN_HIT;
	const bool missing = cached && (cache->phase == ICACHE_MISSED || (comparing && !hit));
	const bool refilling = cached && cache->phase == ICACHE_REFILLING;
	const bool answered = hit || (word_came && (missing || !cached));

	/* A word that finds another still waiting for decode is dropped, and fetched again. */
	if (answered && !fetch->saved && !inputs.redirects)
		step->offset += 4;

	const uint32_t page = page_at(step, step->offset);
	const bool wants = running && !(answered && inputs.jump_in_decode);
	const bool may_pass = page == fetch->page && (!mapped || fetch->translated);
	const bool refused = mapped && may_pass && is_refused(step);
	const bool asked = wants && may_pass && !refused && !inputs.itlb_is_busy;

	fetch->page = page;
	fetch->translated = mapped && wants && !inputs.itlb_is_busy;
	run_port(step, cached ? missing || refilling : asked,
		 refilling || (missing && response_outcome(cache->response) == OUTCOME_MISS));
	if (cached)
		run_icache(step, asked, word_came);
	else
		*cache = (struct icache){ 0 };
	if (inputs.redirects && cache->phase == ICACHE_IDLE)
		forget_outcome(cache);
	return answered || refused;
}
