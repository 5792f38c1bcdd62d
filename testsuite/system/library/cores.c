/* cores BOARD GUEST: each of three cores writes its number to a device, before and after an
 * interrupt. */
#include <orrery.h>

#include "expect.h"

enum { CORES = 3, LINE = 5 };

struct tally {
	struct orrery *machine;
	uint32_t writes[CORES];
};

static bool on_write(void *context, const struct orrery_access *access, uint32_t value)
{
	struct tally *tally = context;

	EXPECT(access->offset == 0 && value == orrery_running_core(tally->machine));
	tally->writes[value]++;
	return true;
}

int main(int argc, char **argv)
{
	struct tally tally = { 0 };
	const struct orrery_host host = { .context = &tally, .write = on_write };
	struct orrery *machine;

	EXPECT(argc == 3);
	machine = tally.machine = orrery_create(
		(const char *[]){ "-f", argv[1], "--cores=3", argv[2], NULL }, &host, NULL);
	EXPECT(machine && orrery_core_count(machine) == CORES);
	EXPECT(orrery_step(machine, 2) == ORRERY_DONE && orrery_instructions(machine) == 2);
	EXPECT(orrery_run(machine, ORRERY_FOREVER) == ORRERY_IDLE);
	for (uint32_t core = 0; core < CORES; core++) {
		EXPECT(orrery_select_core(machine, core) && tally.writes[core] == 1);
		EXPECT(orrery_read_spr(machine, ORRERY_GPR(3)) == core);
	}
	EXPECT(!orrery_select_core(machine, CORES));
	EXPECT(orrery_set_interrupt(machine, LINE, true));
	EXPECT(orrery_run(machine, ORRERY_FOREVER) == ORRERY_IDLE);
	for (uint32_t core = 0; core < CORES; core++)
		EXPECT(tally.writes[core] == 2);
	EXPECT(orrery_select_core(machine, 1));
	orrery_write_spr(machine, ORRERY_GPR(5), 1);
	EXPECT(orrery_run(machine, ORRERY_FOREVER) == ORRERY_EXITED);
	EXPECT(orrery_exit_value(machine) == 1);
	EXPECT(orrery_destroy(machine, NULL));
	return 0;
}
