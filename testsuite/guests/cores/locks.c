/* Every core adds to three counters: atomically, under a spin lock, and under a ticket lock. */
#include "cores.h"

#ifndef ROUNDS
#define ROUNDS 500
#endif

static volatile uint32_t lock OWN_LINE, started OWN_LINE, finished OWN_LINE;
static struct ticket_lock tickets OWN_LINE;
static volatile uint32_t atomic_sum OWN_LINE, locked_sum OWN_LINE, ticket_sum OWN_LINE;

void core_main(uint32_t core)
{
	meet(&started);
	for (uint32_t i = 0; i < ROUNDS; i++) {
		__atomic_fetch_add(&atomic_sum, core + 1, __ATOMIC_RELAXED);
		take_lock(&lock);
		locked_sum += core + 1;
		release_lock(&lock);
		take_ticket(&tickets);
		ticket_sum += core + 1;
		release_ticket(&tickets);
	}
	meet(&finished);
	if (core)
		return;
	print_value("cores", read_spr(SPR_NUMCORES));
	print_value("atomic", atomic_sum);
	print_value("locked", locked_sum);
	print_value("ticket", ticket_sum);
	finish(0);
}
