/* The debugging core, forwards and backwards, on both engines and in all timing models. */
#include <unistd.h>

#include "cpu/isa/spr.h"
#include "testsuite/unit/debugger_rig.h"
#include "testsuite/unit/harness.h"

enum { VARIANTS = 6, MARKS = 24, STOPS = 60 };

static const struct resume_request onwards = { 0 };
static const struct resume_request backwards = { .backwards = true };

static void run_variants(void (*body)(struct debugger_rig *rig), int status)
{
	for (uint64_t seed = 0; seed < VARIANTS; seed++) {
		struct debugger_rig rig = { .body = body, .seed = seed };

		debugger_rig_run(&rig);
		assert_int_equal(rig.outcome.status, status);
	}
}

static int add_point(const struct debugger_rig *rig, struct stoppoint point)
{
	struct error err;
	int number = debugger_add_stoppoint(rig->debugger, &point, &err);

	assert_int_not_equal(number, 0);
	return number;
}

static struct stop_event expect(const struct debugger_rig *rig,
				const struct resume_request *request, enum stop_reason reason)
{
	struct stop_event stop = debugger_resume(rig->debugger, request);

	assert_int_equal(stop.reason, reason);
	return stop;
}

static uint32_t word_at(const struct machine *machine, uint32_t address)
{
	return bus_peek(&machine->bus, address, WIDTH_32);
}

/* Input arrives only at an exchange, which this guest is too short to meet by itself. */
static void type(const struct debugger_rig *rig, const char *text)
{
	struct error err;

	assert_int_equal(write(rig->keyboard, text, strlen(text)), strlen(text));
	assert_true(machine_poll_host(rig->machine, &err));
}

static void meddle(struct debugger_rig *rig)
{
	uint32_t value = seeded_word(&rig->random);
	struct error err;

	if (seeded_one_in(&rig->random, 2))
		type(rig, "abc");
	if (seeded_one_in(&rig->random, 4))
		debugger_set_gpr(rig->debugger, 24, value);
	if (seeded_one_in(&rig->random, 4))
		assert_true(debugger_write(rig->debugger, 0x10ffe, &value, sizeof(value), &err));
	if (seeded_one_in(&rig->random, 8))
		assert_true(debugger_write(rig->debugger, 0x90000000, "!", 1, &err));
}

/* With a context it also visits earlier marks, which must make no other difference. */
static void wander(struct debugger_rig *rig)
{
	struct seeded detours = { rig->seed + 1000 };
	uint64_t counts[MARKS];
	uint64_t digests[MARKS];

	for (uint32_t mark = 0; mark < MARKS; mark++) {
		uint32_t length = seeded_one_in(&rig->random, 3) ? 3 : 9000;

		counts[mark] = debugger_rig_count(rig) + 1 + seeded_below(&rig->random, length);
		debugger_rig_go_to(rig, counts[mark]);
		meddle(rig);
		digests[mark] = debugger_rig_digest(rig);
		for (uint32_t i = 0; rig->context && i < 3; i++) {
			uint32_t visited = i == 2 ? mark : seeded_below(&detours, mark + 1);

			debugger_rig_go_to(rig, counts[visited]);
			assert_int_equal(debugger_rig_digest(rig), digests[visited]);
			assert_int_equal(debugger_is_in_past(rig->debugger), visited != mark);
		}
	}
	expect(rig, &onwards, STOP_ENDED);
	if (rig->context)
		debugger_rig_go_to(rig, counts[MARKS / 2]);
}

static void visits_to_the_past_find_it_as_it_was_and_change_nothing(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < seeded_setting("ORRERY_SEEDS", VARIANTS + 1); seed++) {
		struct debugger_rig straight = { .body = wander,
						 .seed = seed,
						 .recorded = seed % 4 < 2 };
		struct debugger_rig wandering = straight;

		wandering.context = &wandering;
		debugger_rig_run(&straight);
		debugger_rig_run(&wandering);
		assert_non_null(strchr(straight.output, 'c'));
		assert_string_equal(wandering.output, straight.output);
		assert_int_equal(wandering.recording_digest, straight.recording_digest);
		assert_int_equal(wandering.outcome.status, GUEST_STATUS);
	}
}

static bool rounds_left_are_even(void *context, const struct machine *machine)
{
	(void)context;
	return cpu_gpr(machine->cpu, 16) % 2 == 0;
}

static void stop_both_ways(struct debugger_rig *rig)
{
	struct {
		int point;
		uint32_t pc;
		uint64_t count; /* before the instruction */
	} stops[STOPS];
	const struct cpu *cpu = rig->machine->cpu;
	size_t count = 0, slot_hits = 0;
	int slot = add_point(rig, (struct stoppoint){ .address = GUEST_SLOT,
						      .condition = rounds_left_are_even });

	add_point(rig, (struct stoppoint){ .address = GUEST_TICK });
	add_point(rig,
		  (struct stoppoint){ .kind = STOPPOINT_WRITE, .address = GUEST_TICKS, .size = 8 });
	for (; count < STOPS; count++) {
		struct stop_event stop = debugger_resume(rig->debugger, &onwards);
		bool watched = stop.reason == STOP_WATCHPOINT;

		assert_int_not_equal(stop.point, 0);
		stops[count].point = stop.point;
		slot_hits += stop.point == slot;
		stops[count].pc = watched ? stop.hit.pc : cpu_pc(cpu);
		stops[count].count = cpu_instructions(cpu) - watched;
	}
	assert_true(slot_hits >= 3);
	/* A run does not stop at the breakpoint where it starts. */
	count -= debugger_last_stop(rig->debugger).reason == STOP_BREAKPOINT;
	while (count--) {
		assert_int_equal(debugger_resume(rig->debugger, &backwards).point,
				 stops[count].point);
		assert_int_equal(cpu_pc(cpu), stops[count].pc);
		assert_int_equal(cpu_instructions(cpu), stops[count].count);
		/* The handler's store is found at its breakpoint, which the next run leaves. */
		count -= count && stops[count].pc == GUEST_TICK;
	}
	expect(rig, &backwards, STOP_HISTORY_START);
	assert_int_equal(cpu_pc(cpu), 0x100);
}

static void going_back_meets_the_same_stops_in_reverse(void **state)
{
	(void)state;
	run_variants(stop_both_ways, 0);
}

static void find_the_writer(struct debugger_rig *rig)
{
	struct stop_event stop;

	expect(rig, &onwards, STOP_ENDED);
	add_point(rig, (struct stoppoint){ .kind = STOPPOINT_WRITE,
					   .address = GUEST_LEFT + 3,
					   .size = 1,
					   .only_changes = true });
	for (uint32_t left = 0; left < 3; left++) {
		stop = expect(rig, &backwards, STOP_WATCHPOINT);
		assert_int_equal(stop.hit.after, left);
		assert_int_equal(word_at(rig->machine, GUEST_LEFT), left + 1);
	}
	assert_true(debugger_remove_stoppoint(rig->debugger, stop.point));
	add_point(rig, (struct stoppoint){ .kind = STOPPOINT_WRITE,
					   .address = GUEST_LEFT,
					   .size = 3,
					   .only_changes = true });
	assert_int_equal(expect(rig, &backwards, STOP_WATCHPOINT).hit.after, GUEST_ROUNDS - 1);
}

static void a_watchpoint_finds_who_changed_a_byte(void **state)
{
	(void)state;
	run_variants(find_the_writer, GUEST_STATUS);
}

static void change_in_a_handler(struct debugger_rig *rig)
{
	int point = add_point(rig, (struct stoppoint){ .address = GUEST_TICK });
	uint64_t digest;
	uint64_t count;

	expect(rig, &onwards, STOP_BREAKPOINT);
	debugger_set_spr(rig->debugger, SPR_EPCR, GUEST_ROUND);
	debugger_remove_stoppoint(rig->debugger, point);
	count = debugger_rig_count(rig) + 5000;
	debugger_rig_go_to(rig, count);
	digest = debugger_rig_digest(rig);
	debugger_rig_go_to(rig, 10);
	debugger_rig_go_to(rig, count);
	assert_int_equal(debugger_rig_digest(rig), digest);
}

static void a_change_at_the_entry_of_a_handler_is_repeated_there(void **state)
{
	(void)state;
	run_variants(change_in_a_handler, 0);
}

static void change_the_past(struct debugger_rig *rig)
{
	const uint32_t round = GUEST_ROUND;
	size_t printed;

	debugger_rig_go_to(rig, 20000);
	type(rig, "xyz");
	expect(rig, &onwards, STOP_ENDED);
	printed = strlen(debugger_rig_output(rig));
	assert_int_equal(printed, GUEST_ROUNDS + 3);
	debugger_rig_go_to(rig, 10000);
	expect(rig,
	       &(struct resume_request){
		       .backwards = true, .addresses = &round, .address_count = 1 },
	       STOP_ARRIVED);
	debugger_set_gpr(rig->debugger, 16, cpu_gpr(rig->machine->cpu, 16));
	assert_true(debugger_is_in_past(rig->debugger));
	debugger_set_gpr(rig->debugger, 16, 5);
	assert_int_equal(debugger_history(rig->debugger).last_instruction, debugger_rig_count(rig));
	type(rig, "");
	expect(rig, &onwards, STOP_ENDED);
	assert_int_equal(strlen(debugger_rig_output(rig)), printed + 5 + 3);
	assert_non_null(strchr(rig->output + printed, 'z'));
	expect(rig, &backwards, STOP_HISTORY_START);
	assert_int_equal(debugger_rig_count(rig), 0);
}

static void a_change_in_the_past_drops_the_future_but_not_its_input(void **state)
{
	(void)state;
	run_variants(change_the_past, GUEST_STATUS);
}

/* Each step back leaves checkpoints, and each round writes over a hundred pages. */
static void keep_to_a_budget(struct debugger_rig *rig)
{
	uint64_t first = 0;

	for (uint64_t count = 4000; count < 130000; count += 4000) {
		struct history_report report;
		uint64_t digest;

		debugger_rig_go_to(rig, count);
		digest = debugger_rig_digest(rig);
		debugger_resume(rig->debugger,
				&(struct resume_request){ .backwards = true, .instructions = 1 });
		debugger_rig_go_to(rig, count);
		assert_int_equal(debugger_rig_digest(rig), digest);
		report = debugger_history(rig->debugger);
		assert_true(report.bytes <= *rig->history_bytes);
		first = report.first_instruction;
	}
	assert_int_equal(first != 0, rig->seed % 2);
	expect(rig, &backwards, STOP_HISTORY_START);
	assert_int_equal(debugger_rig_count(rig), first);
}

static void history_is_thinned_and_then_shortened_to_fit(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < VARIANTS; seed++) {
		const uint64_t budget = seed % 2 ? 300 << 10 : 3 << 20;
		struct debugger_rig rig = { .body = keep_to_a_budget,
					    .seed = seed,
					    .history_bytes = &budget };

		debugger_rig_run(&rig);
		assert_int_equal(rig.outcome.status, 0);
	}
}

static void break_in_hot_code(struct debugger_rig *rig)
{
	const uint32_t in_loop = GUEST_ROUND + 0x14;

	debugger_rig_go_to(rig, 30100);
	for (int i = 0; i < 3; i++) {
		uint64_t before = debugger_rig_count(rig);
		int point = add_point(rig, (struct stoppoint){ .address = in_loop });

		expect(rig, &onwards, STOP_BREAKPOINT);
		assert_int_equal(cpu_pc(rig->machine->cpu), in_loop);
		assert_true(debugger_rig_count(rig) - before < 50);
		debugger_remove_stoppoint(rig->debugger, point);
		debugger_rig_go_to(rig, before + 5000);
	}
}

static void breakpoints_take_effect_in_cached_and_translated_code(void **state)
{
	(void)state;
	run_variants(break_in_hot_code, 0);
}

static void step_a_jump_to_itself(struct debugger_rig *rig)
{
	debugger_set_pc(rig->debugger, GUEST_SPIN);
	for (uint64_t count = 1; count < 100000000; count = count * 7 + 1) {
		debugger_rig_go_to(rig, count);
		assert_int_equal(cpu_pc(rig->machine->cpu), GUEST_SPIN + 4 * (count % 2));
	}
	assert_int_equal(expect(rig, &onwards, STOP_ENDED).status, STATUS_STUCK);
	debugger_rig_go_to(rig, 3);
}

static void a_count_of_instructions_is_exact_even_in_an_idle_loop(void **state)
{
	(void)state;
	run_variants(step_a_jump_to_itself, STATUS_STUCK);
}

static void reset_and_restore(struct debugger_rig *rig)
{
	uint64_t at_power_on = debugger_rig_digest(rig);
	uint64_t saved;
	uint64_t at_end;
	struct error err;

	debugger_rig_go_to(rig, 50001);
	saved = debugger_rig_digest(rig);
	assert_true(debugger_save(rig->debugger, "snapshot", &err));
	expect(rig, &onwards, STOP_ENDED);
	at_end = debugger_rig_digest(rig);
	debugger_rig_go_to(rig, 70000);
	assert_false(debugger_save(rig->debugger, "./guest.elf", &err));
	assert_false(debugger_restore(rig->debugger, "guest.elf", &err));
	assert_true(debugger_is_in_past(rig->debugger));
	assert_true(debugger_restore(rig->debugger, "snapshot", &err));
	assert_int_equal(unlink("snapshot"), 0);
	assert_int_equal(debugger_rig_digest(rig), saved);
	expect(rig, &onwards, STOP_ENDED);
	assert_int_equal(debugger_rig_digest(rig), at_end);
	assert_true(debugger_reset(rig->debugger, &err));
	assert_int_equal(debugger_rig_digest(rig), at_power_on);
	expect(rig, &onwards, STOP_ENDED);
	assert_int_equal(debugger_rig_digest(rig), at_end);
}

static void reset_and_restore_lead_to_the_same_end(void **state)
{
	(void)state;
	run_variants(reset_and_restore, GUEST_STATUS);
}

static void assert_disk_holds(struct disk *disk, const char *text)
{
	char found[4];

	assert_true(disk_read(disk, 4094, found, sizeof(found)));
	assert_memory_equal(found, text, sizeof(found));
}

static void write_a_disk(struct debugger_rig *rig)
{
	struct error err;
	struct disk *disk = disk_open(&rig->machine->disks,
				      &(struct disk_setup){ .size = 5000, .blank = '-' }, &err);

	assert_true(disk_write(disk, 4095, "ab", 2));
	assert_false(disk_write(disk, 4999, "ab", 2));
	debugger_rig_go_to(rig, 100);
	assert_true(disk_write(disk, 4094, "wxyz", 4));
	assert_true(debugger_save(rig->debugger, "snapshot", &err));
	debugger_rig_go_to(rig, 0);
	assert_disk_holds(disk, "-ab-");
	assert_true(debugger_restore(rig->debugger, "snapshot", &err));
	assert_int_equal(unlink("snapshot"), 0);
	assert_disk_holds(disk, "wxyz");
}

static void disks_follow_history_and_snapshots(void **state)
{
	(void)state;
	debugger_rig_run(&(struct debugger_rig){ .body = write_a_disk });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(visits_to_the_past_find_it_as_it_was_and_change_nothing),
		cmocka_unit_test(going_back_meets_the_same_stops_in_reverse),
		cmocka_unit_test(a_watchpoint_finds_who_changed_a_byte),
		cmocka_unit_test(a_change_at_the_entry_of_a_handler_is_repeated_there),
		cmocka_unit_test(a_change_in_the_past_drops_the_future_but_not_its_input),
		cmocka_unit_test(history_is_thinned_and_then_shortened_to_fit),
		cmocka_unit_test(breakpoints_take_effect_in_cached_and_translated_code),
		cmocka_unit_test(a_count_of_instructions_is_exact_even_in_an_idle_loop),
		cmocka_unit_test(reset_and_restore_lead_to_the_same_end),
		cmocka_unit_test(disks_follow_history_and_snapshots),
	};

	return cmocka_run_group_tests(tests, debugger_rig_set_up, debugger_rig_tear_down);
}
