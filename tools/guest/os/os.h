/*
 * Readers of operating systems. A reader finds a kernel's tasks in the guest's memory, and serves
 * in two ways. It answers questions about a stopped machine, from memory alone, for debuggers and
 * the diagnosis of hangs. And while the guest runs it is called at probes, where it writes events
 * about tasks into the trace.
 *
 * A task is known by the address of its control block. Addresses are those that the kernel uses.
 */
#ifndef TOOLS_GUEST_OS_OS_H
#define TOOLS_GUEST_OS_OS_H

#include "cpu/isa/abi.h"
#include "support/base/core_kind.h"
#include "support/base/range.h"
#include "support/base/vector.h"
#include "support/config/config.h"
#include "support/image/image.h"
#include "support/trace/trace.h"
#include "tools/guest/files.h"

/* What a reader may ask of the machine. Nothing here changes the guest. */
struct os_guest {
	void *self;
	/*
	 * The host's copy of `size` bytes, big-endian, or NULL unless they lie together in RAM or
	 * ROM. It stays in place and up to date. `locate` translates as a debugger does.
	 */
	const uint8_t *(*locate)(void *self, uint32_t address, uint32_t size);
	const uint8_t *(*locate_physical)(void *self, uint32_t address, uint32_t size);
	uint32_t (*gpr)(void *self, uint32_t number);
	uint32_t (*spr)(void *self, uint32_t number);

	/* The rest serve only `start` and the probes. */

	/* Has the `hook` probe called at the function's entry and wherever it returns to. */
	bool (*hook_function)(void *self, uint32_t address);
	void (*emit)(void *self, const struct trace_event *event);
};

/* The core whose registers `gpr` and `spr` give, which at a probe is the one that has hit it. */
uint32_t os_core(const struct os_guest *guest);

/* False, with the word 0, if there is no memory at the address. */
bool os_read_word(const struct os_guest *guest, uint32_t address, uint32_t *word);

/* Reads up to a NUL or `room` - 1 bytes, and ends the text with a NUL. */
void os_read_text(const struct os_guest *guest, uint32_t address, char *text, size_t room);

enum os_state {
	OS_STATE_UNKNOWN,
	OS_READY, /* or running */
	OS_BLOCKED,
	OS_SUSPENDED,
	OS_ENDED,
};

struct os_wait {
	enum os_state state;
	/* Of a blocked task. The object is 0 for a delay, and the holder unless a task holds it. */
	uint32_t object, holder; /* the holder's control block */
	bool is_endless;	 /* the wait is known to have no timeout */
};

enum { OS_NAME_BYTES = 64, OS_PATH_BYTES = 896 };

struct os_task {
	uint32_t control_block;
	char name[OS_NAME_BYTES];	 /* may be empty, and may hold any bytes */
	uint32_t tid, pid;		 /* 0 in a kernel that has no such numbers */
	uint32_t process;		 /* as in TRACE_TASK_INFO */
	uint32_t stack_start, stack_end; /* either is 0 if it is not known */
	bool has_priority;
	int32_t priority; /* the kernel's own number */
	struct os_wait wait;
};

struct os_control_blocks {
	VECTOR_MEMBERS(uint32_t);
};

/* A part of a file that a process has mapped for execution. */
struct os_mapping {
	struct range range;
	uint32_t offset; /* in the file, of the range's start */
	char path[OS_PATH_BYTES];
	uint32_t build_id_size; /* 0 if it is not known */
	uint8_t build_id[MAX_BUILD_ID];
};

struct os_mappings {
	VECTOR_MEMBERS(struct os_mapping);
};

enum { OS_MAX_SLOTS = 128 };

/* What a task that is not running has saved. */
struct os_context {
	/*
	 * Where the task will go on, which may be within the kernel's switch. If it is 0, the
	 * machine finds the code that loads r1 from one of the `slots`, and follows that.
	 */
	uint32_t pc;
	uint32_t gpr[GPR_COUNT];
	uint32_t known;				  /* bit n is set if gpr[n] is valid */
	uint32_t slot_count, slots[OS_MAX_SLOTS]; /* addresses, of which one holds the saved r1 */
};

/* What the pointers lead to outlives the reader. Warnings go to the configuration's reporter. */
struct os_setup {
	struct image *image;
	const struct config *config;
	const struct os_guest *guest; /* has no registers until `start` */
};

/* The start of every reader's own structure. */
struct os {
	const struct os_type *type;
	const char *name;   /* of the kernel */
	bool knows_holders; /* of the locks that tasks wait for */
};

struct os_type {
	/* Sets `*os` only if the image holds such a kernel. False for a wrong configuration. */
	bool (*open)(const struct os_setup *setup, struct os **os, struct error *err);
	void (*close)(struct os *os);

	/* Questions, which need no probe to have run. Damaged memory must do no harm. */

	/* The running task, or 0 if there is none yet. */
	uint32_t (*current_task)(struct os *os);
	/* Appends every task once, in any order. */
	void (*list_tasks)(struct os *os, struct os_control_blocks *tasks);
	bool (*read_task)(struct os *os, uint32_t control_block, struct os_task *task);
	bool (*read_context)(struct os *os, uint32_t control_block, struct os_context *context);
	/* For a kernel whose tasks have address spaces: the task's page directory, or 0. */
	uint32_t (*page_directory)(struct os *os, uint32_t control_block);
	/* The name of an object that tasks wait for. If this is NULL, its symbol names it. */
	bool (*name_object)(struct os *os, uint32_t object, char name[OS_NAME_BYTES]);
	/* Appends those of the task's process. NULL for a kernel without processes. */
	void (*list_mappings)(struct os *os, uint32_t control_block, struct os_mappings *mappings);

	/*
	 * Probes, which come between blocks and not while a debugger repeats a part of the run.
	 * Any may be NULL.
	 */

	/*
	 * The processor is about to run for the first time: the moment to hook functions. Unless it
	 * `is_traced`, switches go unseen, and only rare functions may be hooked.
	 */
	void (*start)(struct os *os, bool is_traced);
	/* The block that has just ended replaced r1, perhaps with another stack. */
	void (*stack_switched)(struct os *os, uint32_t old_sp, uint32_t new_sp);
	/* A block starts at a function hook, which may be one that somebody else asked for. */
	void (*hook)(struct os *os, uint32_t pc);
	/*
	 * What happens next does not follow from the events so far, as after a snapshot was
	 * loaded. The reader says anew which tasks there are, and which one runs.
	 */
	void (*resynchronise)(struct os *os);
};

/* Tries each reader of os_types.def in turn. `*os` is NULL if none knows the image. */
bool os_open(const struct os_setup *setup, struct os **os, struct error *err);
void os_close(struct os *os); /* accepts NULL */

#endif
