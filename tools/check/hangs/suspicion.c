#include "tools/check/hangs/suspicion.h"

struct explanation *suspicion_raise(struct suspicions *suspicions, const struct machine *machine,
				    uint32_t place)
{
	if (suspicions->pending || suspicions->count == MOST_SUSPICIONS)
		return NULL;
	for (uint32_t i = 0; i < suspicions->count; i++)
		if (suspicions->places[i] == place)
			return NULL;
	suspicions->places[suspicions->count++] = place;
	suspicions->pending = true;
	suspicions->raised_at = machine->clock.now;
	return &suspicions->explanation;
}

void suspicion_print(struct suspicions *suspicions, const struct findings *findings)
{
	if (suspicions->pending)
		findings_print_note(findings, &suspicions->explanation.finding);
	suspicions->pending = false;
}
