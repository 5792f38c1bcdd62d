#include "tools/check/hangs/last_moments.h"

#include <inttypes.h>

#include "support/base/text.h"
#include "tools/check/findings_text.h"
#include "tools/check/hangs/exception_text.h"

void print_place(FILE *out, struct machine *machine)
{
	struct trail trail = findings_trail(machine, NULL);

	fprintf(out, "sim: in cycle %" PRIu64 " the guest was at:\n", machine->clock.now);
	trail_print(out, machine->setup.image, &trail);
}

void print_recent_exceptions(FILE *out, const struct machine *machine,
			     const struct exceptions *exceptions)
{
	uint64_t count = min_u64(exceptions->count, RECENT_EXCEPTIONS);

	if (count)
		fputs("  last exceptions (cycle, PC, vector):\n", out);
	for (uint64_t i = exceptions->count - count; i < exceptions->count; i++) {
		const struct recent_exception *recent = &exceptions->recent[i % RECENT_EXCEPTIONS];
		const struct exception_entry *entry = &recent->entry;

		fprintf(out, "  %12" PRIu64 " 0x%08" PRIx32 " 0x%" PRIx32 " %s", recent->cycle,
			entry->pc, entry->vector, inspect_vector_name(entry->vector));
		if (entry->vector == VECTOR_INTERRUPT)
			fprintf(out, " (%s)", exception_object(machine, entry).text);
		else if (entry->address)
			fprintf(out, " (0x%08" PRIx32 ")", entry->address);
		fputs(" in ", out);
		text_put_plain(out, inspect_code_name(machine, entry->pc).text);
		fprintf(out, recent->times > 1 ? ", %" PRIu64 " times\n" : "\n", recent->times);
	}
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
