/* The stub's state, and its packet handlers. A handler gets what follows the packet's name. */
#ifndef TOOLS_DEBUG_GDB_HANDLERS_H
#define TOOLS_DEBUG_GDB_HANDLERS_H

#include "support/base/range.h"
#include "tools/debug/gdb/packet.h"
#include "tools/debug/gdb/stub.h"
#include "tools/machine/inspect/backtrace.h"

/* A jump that was interrupted in its delay slot by GDB moving the PC, to call a function. */
struct suspended_jump {
	bool pending;
	uint32_t slot, target;
};

struct stub {
	struct debugger *debugger;
	struct machine *machine;
	struct session *console; /* once a monitor command has needed it */
	struct stub_link link;
	enum stub_state state;

	bool without_acks, extended;
	bool is_gdb; /* the client is a GDB recent enough to know OpenRISC */
	bool wrote_memory;
	bool owns_dsr;	   /* the client has written DSR, so the stub leaves it alone */
	bool expects_step; /* GDB will step once after the watchpoint that was reported */
	bool skipped_step; /* the last step was the expected one, and ran nothing */
	bool at_breakpoint;
	bool moved_pc;	/* the client has set the PC since the guest last ran */
	uint8_t signal; /* of the last stop */
	struct suspended_jump suspended_jump;

	struct cpu *core;	/* that stopped last, or is to be stepped */
	uint32_t chosen_thread; /* whose registers the client means; 0 for the running one */
	/* Has been stepped, and is still said to run although the kernel names another; or 0. */
	uint32_t stepped_thread;
	size_t threads_listed;
	uint64_t unsearched_until; /* where the last request began to step back off a breakpoint */

	struct packet_reader reader;
	struct reply reply;
};

enum answer {
	ANSWER_WRITTEN, /* to stub->reply; nothing written means "not supported" */
	ANSWER_OK,
	ANSWER_ERROR,
	ANSWER_NONE,
};

typedef enum answer packet_handler(struct stub *stub, struct request *request);

/* Has the client show text, while it waits for a stop or for a monitor command. */
void stub_say(struct stub *stub, const char *text, size_t size);
void stub_say_line(struct stub *stub, const char *message); /* as exactly one line */

/* state_packets.c */
packet_handler stub_read_registers, stub_write_registers, stub_read_register, stub_write_register;
packet_handler stub_read_memory, stub_write_memory_hex, stub_write_memory_binary,
	stub_read_features;

/* run_packets.c */
packet_handler stub_insert_point, stub_remove_point, stub_report_signal, stub_restart,
	stub_run_again;
packet_handler stub_continue_at, stub_step_at, stub_continue_with_signal, stub_step_with_signal,
	stub_resume_threads;
packet_handler stub_continue_backwards, stub_step_backwards;
void stub_remove_all_points(struct stub *stub);

/* Clears DSR[TE] if the stub set it. False if the machine is in the past, where it must not. */
bool stub_release_traps(struct stub *stub);

/*
 * stepping.c. Runs the instruction at the PC, and then on while the PC lies in the range. The
 * handlers of interrupts and TLB misses run until they return, unless a stoppoint is hit.
 */
struct stop_event step_past_handlers(struct debugger *debugger, struct range range);

/* threads.c */
packet_handler stub_choose_thread, stub_check_thread, stub_report_thread, stub_list_threads,
	stub_list_more_threads, stub_describe_thread, stub_read_threads;
bool stub_has_threads(const struct stub *stub);
void stub_choose(struct stub *stub, uint32_t id);
uint32_t stub_running_thread(const struct stub *stub);
bool request_thread(struct request *request, uint32_t *id); /* 0 for any or all */

/* False unless the thread is one that does not run. If its registers are lost, none is known. */
bool stub_saved_frame(const struct stub *stub, uint32_t id, struct frame *frame);

/* monitor.c */
packet_handler stub_run_monitor_command;

enum { SIGNAL_TRAP = 5 };

#endif
