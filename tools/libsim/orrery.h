/*
 * Orrery as a library: any number of simulated OpenRISC 1000 machines in one process. It never
 * exits, prints or handles signals. Link with `pkg-config --cflags --libs orrery`.
 *
 * Different threads may run different machines, but only one may be in orrery_create at a time.
 */
#ifndef ORRERY_H
#define ORRERY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct orrery;

struct orrery_error {
	char message[1024];
};

/* An access by the guest to a `generic` device. */
struct orrery_access {
	const char *device;	  /* the `name` in its section */
	uint32_t address, offset; /* physical, and from the device's base */
	uint32_t size;		  /* 1, 2 or 4 bytes */
};

/*
 * Calls from a machine to the program around it. Any may be NULL. A callback may use every function
 * here but those that run, reset or destroy the machine that called them, or move its PC.
 */
struct orrery_host {
	void *context;
	/* Serve accesses to `generic` devices. False gives a warning, and a read then gives 0. */
	bool (*read)(void *context, const struct orrery_access *access, uint32_t *value);
	bool (*write)(void *context, const struct orrery_access *access, uint32_t value);
	/* What sim would write to its standard output. */
	void (*output)(void *context, const void *bytes, size_t size);
	/* A warning or a notice: one line, without its newline. */
	void (*message)(void *context, const char *text);
	/* Whether a channel such as "fd:0,1" reads the standard input of the process. */
	bool shares_stdin;
};

const char *orrery_version(void);

/*
 * A machine just out of reset. `arguments` are sim's, without its own name, and end with NULL: {
 * "-f", "board.cfg", "--timing=off", "app.elf", NULL }. The program may be left out. The arguments
 * and `host`, which may be NULL, are copied. Returns NULL on failure, and says why unless `error`
 * is NULL.
 */
struct orrery *orrery_create(const char *const *arguments, const struct orrery_host *host,
			     struct orrery_error *error);

/* Completes recordings and other output. False if that, or an earlier write, failed. */
bool orrery_destroy(struct orrery *machine, struct orrery_error *error);

enum orrery_stop {
	ORRERY_DONE,	/* the machine ran for as long as was asked */
	ORRERY_EXITED,	/* the guest ended itself */
	ORRERY_STALLED, /* by orrery_set_stalled, by JTAG or by the guest's debug unit */
	ORRERY_IDLE,	/* in a run with no cycle limit, the guest waits for the host */
	ORRERY_FAILED,	/* see orrery_failure */
};

#define ORRERY_FOREVER UINT64_MAX

/* Runs to the first boundary between instructions that is at least this many cycles on. */
enum orrery_stop orrery_run(struct orrery *machine, uint64_t cycles);

/* Runs exactly this many instructions, unless it stops earlier. */
enum orrery_stop orrery_step(struct orrery *machine, uint64_t instructions);

/* For a callback: the present run will end this many cycles from now. */
void orrery_end_run_after(struct orrery *machine, uint64_t cycles);

/* A stalled machine does not run. Releasing one also lets a guest that has exited go on. */
void orrery_set_stalled(struct orrery *machine, bool stalled);
bool orrery_is_stalled(const struct orrery *machine);

/* Resets the processor. Memory, devices and the counts stay as they are. */
void orrery_reset(struct orrery *machine);

int32_t orrery_exit_value(const struct orrery *machine); /* after ORRERY_EXITED */
const char *orrery_failure(const struct orrery *machine);

uint64_t orrery_cycles(const struct orrery *machine);
uint64_t orrery_instructions(const struct orrery *machine);
uint64_t orrery_clock_period_ps(const struct orrery *machine);

/* Access physical addresses, ROM and devices included, and return the number of bytes moved. */
size_t orrery_read_memory(struct orrery *machine, uint32_t address, void *to, size_t size);
size_t orrery_write_memory(struct orrery *machine, uint32_t address, const void *from, size_t size);

/*
 * With --cores, the counts of instructions are sums, an interrupt line reaches every core, and the
 * registers are those of the selected core, at first 0. Selecting fails if there is no such core.
 */
uint32_t orrery_core_count(const struct orrery *machine);
bool orrery_select_core(struct orrery *machine, uint32_t core);
/* The core that is making a callback, or else the one that ran last. */
uint32_t orrery_running_core(const struct orrery *machine);

/* Every register is an SPR, and these act like the supervisor's l.mfspr and l.mtspr. */
#define ORRERY_PC 16
#define ORRERY_SR 17
#define ORRERY_GPR(n) (0x400 + (n))

uint32_t orrery_read_spr(const struct orrery *machine, uint16_t number);
void orrery_write_spr(struct orrery *machine, uint16_t number, uint32_t value);

/* Drives one of the 32 interrupt lines, which devices may share. False for any other. */
bool orrery_set_interrupt(struct orrery *machine, uint32_t line, bool raised);

/* Requests an interrupt, which stays pending until the guest writes its bit of PICSR as 0. */
bool orrery_pulse_interrupt(struct orrery *machine, uint32_t line);
bool orrery_interrupts_are_edge_triggered(const struct orrery *machine);

/* Queues bytes for a UART, counting from 0. False if there is no such UART, or no memory. */
bool orrery_send(struct orrery *machine, size_t uart, const void *bytes, size_t size);

/*
 * The JTAG port of the OpenCores SoC Debug Interface. The first bit in is bit 0 of the first byte,
 * and what comes out replaces what went in. False, with a message, after misuse.
 */
void orrery_jtag_reset(struct orrery *machine);
bool orrery_jtag_shift_ir(struct orrery *machine, const uint8_t *bits, size_t count);
bool orrery_jtag_shift_dr(struct orrery *machine, uint8_t *bits, size_t count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
