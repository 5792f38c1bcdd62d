#include "tools/check/hangs/recent_accesses.h"

#include "tools/check/hangs/devices.h"

void recent_accesses_add(struct recent_accesses *recent, const struct machine *machine,
			 const struct device_access *access)
{
	uint64_t cycle = machine->clock.now;
	struct recent_access *last = &recent->ring[(recent->count - 1) % RECENT_ACCESSES];

	*(access->is_write ? &recent->last_write_at : &recent->last_read_at) = cycle;
	if (recent->count && last->access.pc == access->pc &&
	    last->access.address == access->address && last->access.value == access->value)
		last->repeated = true;
	else
		recent->ring[recent->count++ % RECENT_ACCESSES] =
			(struct recent_access){ *access, cycle, false,
						banked_register_name(machine, access->address) };
}

const struct recent_access *recent_access(const struct recent_accesses *recent, uint32_t age)
{
	if (age >= min_u64(recent->count, RECENT_ACCESSES))
		return NULL;
	return &recent->ring[(recent->count - 1 - age) % RECENT_ACCESSES];
}

void print_recent_accesses(FILE *out, const struct machine *machine,
			   const struct recent_accesses *accesses)
{
	if (accesses->count)
		fputs("  last device accesses (cycle, PC, register, value):\n", out);
	for (uint32_t age = RECENT_ACCESSES; age--;) {
		const struct recent_access *recent = recent_access(accesses, age);

		if (!recent)
			continue;
		fputs("  ", out);
		print_device_access(out, machine, &recent->access, recent->cycle,
				    recent->banked_name);
		fputs(recent->repeated ? ", repeatedly\n" : "\n", out);
	}
}
