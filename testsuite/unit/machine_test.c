/* The machine as a library: two in one process share nothing. */
#include "testsuite/unit/harness.h"

#include <stdlib.h>
#include <unistd.h>

#include "testsuite/unit/warnings.h"
#include "tools/machine/machine.h"
#include "tools/machine/sections.h"

struct instance {
	struct config config;
	struct warnings warnings;
	struct output output;
	struct image *image;
	struct machine *machine;
};

/* Adds one to the word at 0x200 three times, then exits with it. */
static struct image *open_program(void)
{
	static const uint32_t increment[] = { 0x84600200, 0x9c630001, 0xd4001a00 };
	uint8_t code[10 * 4];
	char path[] = "program-XXXXXX";
	int fd = mkstemp(path);
	struct image *image;
	struct error err;

	for (size_t i = 0; i < 10; i++)
		store_be32(code + 4 * i, i < 9 ? increment[i % 3] : 0x1500000c);
	assert_int_equal(write(fd, code, sizeof(code)), sizeof(code));
	close(fd);
	image = image_open(path, IMAGE_BINARY, 0x100, &err);
	unlink(path);
	assert_non_null(image);
	return image;
}

static void start(struct instance *instance, const char *configuration)
{
	struct machine_setup setup = { .config = &instance->config,
				       .image_path = "program",
				       .console = { .input = -1, .output = &instance->output } };
	struct error err;

	*instance = (struct instance){ .config.reporter = warnings_reporter(&instance->warnings) };
	instance->image = setup.image = open_program();
	assert_true(define_sections(&instance->config, &err));
	assert_true(config_parse(&instance->config, configuration, "t.cfg", &err));
	instance->machine = machine_create(&setup, &err);
	assert_non_null(instance->machine);
	assert_true(machine_start(instance->machine, NULL, 0, &err));
}

static void finish(struct instance *instance, int32_t exit_value, uint64_t cycles)
{
	struct error err;

	assert_true(machine_finish(instance->machine, &err));
	assert_true(instance->machine->nop_calls.exited);
	assert_int_equal(instance->machine->nop_calls.exit_value, exit_value);
	assert_int_equal(instance->machine->clock.now, cycles);
	machine_destroy(instance->machine);
	image_close(instance->image);
	config_free(&instance->config);
}

static void two_machines_take_turns(void **state)
{
	struct instance first;
	struct instance second;

	(void)state;
	start(&first, "section memory end");
	start(&second,
	      "section memory type = pattern pattern = 1 end section cpu timing = off end");
	for (uint64_t limit = 1; limit <= 10; limit++) {
		cpu_run(first.machine->cpu, NEVER, limit);
		cpu_run(second.machine->cpu, NEVER, limit);
	}
	finish(&first, 3, 16);
	finish(&second, 0x01010104, 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(two_machines_take_turns) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
