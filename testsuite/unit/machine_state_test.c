/* No value in the state of a whole machine is unsafe. ORRERY_SEEDS=N runs N seeds. */
#include "testsuite/unit/damage.h"
#include "testsuite/unit/debugger_rig.h"
#include "testsuite/unit/harness.h"
#include "tools/machine/snapshot/state.h"

enum { DEFAULT_SEEDS = 6 };

static const char devices[] =
	"section ethernet baseaddr = 0x92000000 irq = 4 rtx_type = \"file\"\n"
	"  rxfile = \"/dev/null\" txfile = \"/dev/null\" end\n"
	"section dma baseaddr = 0x93000000 irq = 5 end\n"
	"section gpio baseaddr = 0x94000000 irq = 6 end\n"
	"section kbd baseaddr = 0x95000000 irq = 7 rxfile = \"/dev/null\" end\n"
	"section ata baseaddr = 0x96000000 irq = 8 end\n"
	"section bpb enabled = 1 btic = 1 end\n";

static void use_devices(struct machine *machine, struct seeded *random)
{
	for (const struct device *device = machine->devices; device; device = device->next) {
		const struct region *region = device->region;
		enum width width = 1U << log2_u64(region->widths);

		for (uint32_t i = 0; i < 12; i++) {
			uint32_t span = (uint32_t)min_u64(region->size, 0x80);
			uint32_t address =
				region->base + seeded_below(random, span / width) * width;
			uint32_t value = seeded_word(random) >> seeded_below(random, 32);

			if (seeded_one_in(random, 2))
				bus_read(&machine->bus, address, width, &value);
			else
				bus_write(&machine->bus, address, width, value);
		}
	}
}

static void damage_a_machine(struct debugger_rig *rig)
{
	struct machine *machine = rig->machine;
	struct tally *tally = rig->context;
	struct bytes good = { 0 };
	struct error err;

	debugger_rig_go_to(rig, 3000);
	use_devices(machine, &rig->random);
	assert_true(state_save(machine, &good));
	machine->setup.console.output->muted = true;
	for (uint32_t i = 0; i < 100; i++) {
		struct bytes bad = damaged_copy(&good, &rig->random);
		bool accepted = state_load(machine, cursor_over(&bad), &err);

		tally->accepted += accepted;
		tally->refused += !accepted;
		for (uint32_t turn = 0; accepted && turn < 2; turn++) {
			cpu_run(machine->cpu, machine->clock.now + 1000, NEVER);
			machine_poll_host(machine, &err);
			use_devices(machine, &rig->random);
		}
		assert_true(state_load(machine, cursor_over(&good), &err));
		bytes_free(&bad);
	}
	bytes_free(&good);
}

static void damaged_machines_are_refused_or_run(void **state)
{
	struct tally tally = { 0 };

	(void)state;
	for (uint64_t seed = 0; seed < seeded_setting("ORRERY_SEEDS", DEFAULT_SEEDS); seed++)
		debugger_rig_run(&(struct debugger_rig){ .body = damage_a_machine,
							 .seed = seed,
							 .more_sections = devices,
							 .history_bytes = &(uint64_t){ 0 },
							 .context = &tally });
	assert_true(tally.accepted && tally.refused);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(damaged_machines_are_refused_or_run) };

	return cmocka_run_group_tests(tests, debugger_rig_set_up, debugger_rig_tear_down);
}
