#include "testsuite/unit/debugger_rig.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/base/digest.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/warnings.h"
#include "tools/machine/sections.h"
#include "tools/machine/snapshot/state.h"
#include "tools/or1ksim/branch_statistics.h"
#include "tools/run/progress.h"

static const char board[] =
	"section memory size = 1M type = random delayr = 2 delayw = 3 end\n"
	"section ic enabled = 1 nsets = 8 nways = 2 end\n"
	"section dc enabled = 1 nsets = 16 nways = 4 end\n"
	"section pic enabled = 1 edge_trigger = 0 end section pm enabled = 1 end\n"
	"section uart baseaddr = 0x90000000 irq = 2 16550 = 1 end\n";

static bool spawn(char *const *arguments)
{
	pid_t child;
	int status;

	return posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0 &&
	       waitpid(child, &status, 0) == child && status == 0;
}

int debugger_rig_set_up(void **state)
{
	const char *temporary = getenv("TMPDIR");
	char *top = getenv("SRCDIR");
	char source[PATH_MAX];
	char folder[PATH_MAX];

	(void)state;
	snprintf(source, sizeof(source), "%s/testsuite/unit/debugger_guest.S", top ? top : "");
	snprintf(folder, sizeof(folder), "%s/orrery-XXXXXX", temporary ? temporary : "/tmp");
	return !(top && mkdtemp(folder) && chdir(folder) == 0 &&
		 spawn((char *[]){ "or1k-elf-gcc", "-nostdlib", "-Wl,-Ttext=0,-e,0x100", "-I", top,
				   "-o", "guest.elf", source, NULL }));
}

int debugger_rig_tear_down(void **state)
{
	char folder[PATH_MAX];

	(void)state;
	return !(access("guest.elf", F_OK) == 0 && unlink("guest.elf") == 0 &&
		 getcwd(folder, sizeof(folder)) && rmdir(folder) == 0);
}

static bool drive(void *self, struct debugger *debugger, struct error *err)
{
	struct debugger_rig *rig = self;

	(void)err;
	rig->debugger = debugger;
	rig->body(rig);
	return true;
}

static void configure(const struct debugger_rig *rig, struct config *config)
{
	static const char *const models[] = { "cpu.timing=mor1kx", "cpu.timing=off",
					      "cpu.timing=flat" };
	struct error err;

	assert_true(define_sections(config, &err));
	assert_true(config_parse(config, board, "board", &err));
	if (rig->more_sections && !config_parse(config, rig->more_sections, "test", &err))
		fail_msg("%s", err.message);
	assert_true(config_override(config, models[rig->seed / 2 % 3], "seed", &err));
}

static uint64_t digest_and_remove(const char *path)
{
	int fd = open(path, O_RDONLY);
	uint8_t bytes[4096];
	uint64_t digest = 0;

	for (ssize_t size; (size = read(fd, bytes, sizeof(bytes))) > 0;)
		digest = digest_bytes(digest, bytes, (size_t)size);
	close(fd);
	assert_int_equal(unlink(path), 0);
	return digest;
}

static void run_built(struct debugger_rig *rig, struct machine_setup *setup)
{
	const struct recording_target target = { .path = "recording", .kind = RECORDING_ACCESSES };
	const struct requests requests = { 0 };
	struct progress progress = { 0 };
	struct run_monitors monitors = { 0 };
	const struct run_control control = { .limits = { NEVER, NEVER, 0 },
					     .requests = &requests,
					     .monitors = &monitors,
					     .progress = &progress,
					     .history_bytes = rig->history_bytes };
	struct error err;

	setup->needs_recorder = rig->checks != 0;
	monitors.findings.machine = rig->machine = machine_create(setup, &err);
	if (!rig->machine || !branch_statistics_attach(rig->machine, &err) ||
	    !machine_start(rig->machine, &target, rig->recorded, &err) ||
	    (rig->checks && !run_monitors_start(&monitors, rig->machine, rig->checks, &err)))
		fail_msg("%s", err.message);
	rig->outcome =
		debug_machine(rig->machine, &control, &(struct frontend){ drive, rig, true });
	run_monitors_close(&monitors);
	machine_destroy(rig->machine);
	debugger_rig_output(rig);
	if (rig->recorded)
		rig->recording_digest = digest_and_remove(target.path);
}

void debugger_rig_run(struct debugger_rig *rig)
{
	struct warnings warnings = { 0 };
	struct config config = { .reporter = warnings_reporter(&warnings) };
	struct output output = { .fd = memfd_create("screen", 0), .name = "the screen" };
	struct machine_setup setup = { .config = &config,
				       .image_path = "guest.elf",
				       .engine = rig->seed % 2 ? ENGINE_INTERPRETER
							       : ENGINE_TRANSLATOR,
				       .console.output = &output };
	struct error err;
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	setup.console.input = ends[0];
	rig->keyboard = ends[1];
	rig->screen = output.fd;
	rig->random.state = rig->seed;
	configure(rig, &config);
	setup.image = image_open(setup.image_path, IMAGE_ELF, 0, &err);
	assert_non_null(setup.image);
	run_built(rig, &setup);
	image_close(setup.image);
	config_free(&config);
	close(ends[0]);
	close(ends[1]);
	close(output.fd);
}

/* Bytes would take too long. */
uint64_t debugger_rig_digest(const struct debugger_rig *rig)
{
	const struct bus *bus = &rig->machine->bus;
	struct bytes state = { 0 };
	uint64_t digest;

	assert_true(state_save(rig->machine, &state));
	digest = digest_bytes(0, state.data, state.size);
	bytes_free(&state);
	for (uint64_t at = 0; at < bus->main->size; at += sizeof(digest))
		digest = (digest << 7 | digest >> 57) * 5 + load_le64(bus->memory + at);
	return digest;
}

const char *debugger_rig_output(struct debugger_rig *rig)
{
	ssize_t size = pread(rig->screen, rig->output, sizeof(rig->output) - 1, 0);

	assert_true(size >= 0);
	rig->output[size] = '\0';
	return rig->output;
}

uint64_t debugger_rig_count(const struct debugger_rig *rig)
{
	return cpu_instructions(rig->machine->cpu);
}

void debugger_rig_go_to(const struct debugger_rig *rig, uint64_t count)
{
	uint64_t now = debugger_rig_count(rig);
	const struct resume_request request = { .backwards = count < now,
						.instructions =
							count < now ? now - count : count - now };

	if (count != now)
		assert_int_equal(debugger_resume(rig->debugger, &request).reason, STOP_ARRIVED);
	assert_int_equal(debugger_rig_count(rig), count);
}
