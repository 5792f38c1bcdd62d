/*
 * A machine is a board built from a configuration, with a program in it: a processor, a bus,
 * memories and devices. Any number can live in a process. The machine does not run itself: its
 * owner calls cpu_run, and machine_poll_host between those calls.
 */
#ifndef TOOLS_MACHINE_MACHINE_H
#define TOOLS_MACHINE_MACHINE_H

#include "cpu/core/cpu.h"
#include "cpu/core/pic.h"
#include "peripheral/device.h"
#include "support/base/vector.h"
#include "support/config/config.h"
#include "support/host/disk.h"
#include "support/host/file_set.h"
#include "support/host/input_log/input_log.h"
#include "support/image/image.h"
#include "support/trace/recorder/setup.h"
#include "tools/machine/boot/boot.h"
#include "tools/machine/nop_calls.h"
#include "tools/machine/observer.h"
#include "tools/machine/probes/allocator_probes.h"
#include "tools/machine/reboot.h"
#include "tools/machine/semihosting/semihosting.h"

/* What the pointers lead to must outlive the machine. */
struct machine_setup {
	struct config *config; /* its reporter gets the machine's warnings */
	struct image *image;
	const char *image_path;
	const char *sysroot; /* or NULL */
	struct semihosting_setup semihosting;
	enum engine engine;
	struct console console;
	struct vapi_server *vapi;  /* or NULL */
	bool names_board;	   /* the user has chosen a board, so that a file would add to it */
	bool quiet;		   /* l.nop 1 prints nothing */
	bool report_memory_errors; /* prints each access to an address where there is nothing */
	bool strict_npc;	   /* after a debugger has moved the PC, NPC reads as 0 */
	bool needs_recorder; /* an observer reads the trace, even if no recording is written */
};

struct trace_line {
	char text[160];
};

struct machine {
	struct machine_setup setup;
	struct cpu_config processor;
	struct clock clock;
	uint64_t clock_period_ps;
	struct nop_calls nop_calls;
	struct semihosting *semihosting; /* or NULL */
	struct channel *file_server;	 /* semihosting's, or NULL */
	struct cpu *cpu; /* the core that runs or ran last, or that a debugger has chosen */
	struct device *devices;
	struct device_wiring wiring;
	struct irq_sink pic;		       /* for the lines that reach every core */
	struct irq_sink core_pics[MAX_CORES];  /* for those of one core */
	struct irq_line host_lines[PIC_LINES]; /* those that an embedding program drives */
	struct boot boot;
	struct reboots reboots;
	struct machine_observer observers[MAX_MACHINE_OBSERVERS];
	size_t observer_count;
	struct cpu_observer error_printer; /* for report_memory_errors */
	struct cpu_observer tracer;	   /* text_trace_attach fills in its callback */
	/* NULL, or where a debugger wants the text trace's line, in place of the console. */
	struct trace_line *trace_capture;

	struct disk_set disks;
	struct file_set files;	     /* whoever runs the machine adds its own, and commits them */
	struct input_log *input_log; /* or NULL, if nothing needs one */
	/* A debugger is re-running what has run before, so nothing may be reported again. */
	bool replaying;
	/* Stops machine_finish draining the devices, since another run sends their output. */
	bool keeps_queued_output;
	/*
	 * The recording's totals minus the processor's, which differ once a debugger has jumped in
	 * time.
	 */
	struct totals recorded_surplus;
	struct recorder *recorder;	     /* or NULL */
	struct recorded_part *recorded_part; /* NULL if the whole run is recorded */
	struct recording_context recording_context;
	struct recorded_region recorded_regions[BUS_MAX_REGIONS];
	VECTOR(struct recorded_register) recorded_registers;
	struct allocator_probes allocators;
	struct os_probes *os_probes;
	struct guest_files *guest_files; /* the program, and the sysroot's files */
	struct machine_images *images;	 /* see inspect/images.h */
	struct bus bus;
};

/* Checks and loads everything, but empties no file. */
struct machine *machine_create(const struct machine_setup *setup, struct error *err);

/* The observer is copied. Its `self` must last while the machine can run or be flushed. */
void machine_observe(struct machine *machine, struct machine_observer observer);

/* The device of that number among those with the role, counting from 0, or NULL. */
struct device *machine_find_device(const struct machine *machine, enum device_role role,
				   uint64_t index);

/* Prints a character of the guest's, as l.nop 4 does. */
void machine_print(struct machine *machine, uint8_t character);

/* Switches the text trace of a machine that has been started. */
void machine_set_tracing(struct machine *machine, bool on);
bool machine_is_tracing(const struct machine *machine);

/* Replaces the output files and resets the processor, which cpu_run can then run. */
bool machine_start(struct machine *machine, const struct recording_target *targets,
		   size_t target_count, struct error *err);

/* Gives RAM its contents at power-on. Decoded code must be dropped first. */
bool machine_reload(struct machine *machine, struct error *err);

/* For a reboot: puts the program, the device tree and the initrd in RAM, and leaves the rest. */
void machine_load_program_again(struct machine *machine);

/* Host input is polled only at multiples of this many cycles, so that a run repeats exactly. */
#define HOST_POLL_CYCLES (1ULL << 20)

/* A cycle far enough off to mean never, yet safe to add any delay to. */
#define LAST_CYCLE (1ULL << 62)

/* Between calls of cpu_run: lets devices see new input, and writes out what the guest sent. */
bool machine_poll_host(struct machine *machine, struct error *err);

/* Writes out what the guest sent, and the observers' buffers. */
bool machine_flush(const struct machine *machine, struct error *err);

/* From now on host input passes through machine->input_log. */
bool machine_log_input(struct machine *machine, struct error *err);

/* Whether host input may yet come that would interrupt the guest, or that the guest polls for. */
bool machine_expects_input(const struct machine *machine);

/* Sleeps until such input comes (true), a signal arrives or the time is up. */
bool machine_await_input(const struct machine *machine, double seconds);

/* Sets an input of the PIC for an embedding program. Devices may share that input. */
void machine_drive_line(struct machine *machine, uint32_t line, bool raised);

/* Makes devices send their queued output at once. */
void machine_drain(struct machine *machine);

/* Drains the devices, flushes, and completes the recordings. */
bool machine_finish(struct machine *machine, struct error *err);

/* An output of the guest's that lost bytes after a request to stop, or NULL. */
const struct output *machine_cut_output(const struct machine *machine);

void machine_destroy(struct machine *machine);

#endif
