/* What the files of the reader of described kernels (description.h) share. */
#ifndef TOOLS_GUEST_OS_DESCRIBED_H
#define TOOLS_GUEST_OS_DESCRIBED_H

#include "support/base/intern.h"
#include "tools/guest/os/description.h"
#include "tools/guest/os/static_parts.h"

enum { REMEMBERED_EXITS = 4, RECENT_HOOKS = 256 };

/* A control block that the probes have met, and the last task that had it. */
struct followed_task {
	struct watched_words watched;	      /* what its state was read from */
	uint32_t id;			      /* 0 once the task has ended */
	struct os_task told;		      /* as the events so far describe it */
	uint32_t open_calls, open_list_calls; /* of state_functions and list_functions */
	uint32_t first_sp;		      /* r1 as the task was first entered, or 0 */
	uint32_t exits[REMEMBERED_EXITS];     /* r1 as it was last replaced, newest first */
	bool is_listed;
};

struct named_object {
	char name[OS_NAME_BYTES]; /* as last put in an event */
	uint32_t waits;
	uint32_t variable, value; /* the pointer that gave the name, if one did */
};

struct recent_hook {
	uint32_t pc;
	uint8_t kinds;
};

struct task_probes {
	struct intern_table control_blocks; /* their numbers index `tasks` */
	VECTOR(struct followed_task) tasks;
	struct followed_task boot[MAX_CORES]; /* stands for the running task until there is one */
	uint32_t running[MAX_CORES];	      /* an index in `tasks` plus one, or 0 */
	uint32_t core;			      /* that has hit the probe */
	uint32_t last_id;
	bool sees_switches;
	bool resumes_exactly;	   /* a task has been entered with the very r1 that it left with */
	struct intern_table hooks; /* addresses, whose numbers index `hook_kinds` */
	VECTOR(uint8_t) hook_kinds;
	struct recent_hook recent_hooks[RECENT_HOOKS]; /* a cache of those two */
	struct intern_table objects; /* addresses, whose numbers index `object_names` */
	VECTOR(struct named_object) object_names;
};

struct described_os {
	struct os os;
	struct image *image;
	const struct os_guest *guest;
	struct kernel_layout layout;
	bool has_task_parts, has_handles;
	struct typed_parts task_parts; /* static control blocks, and pointers to control blocks */
	struct typed_parts handles;    /* static pointers that may lead to what tasks wait for */
	struct task_probes probes;
};

/* In described.c. What current_task points to, if that can be a control block; else 0. */
uint32_t pointed_task(const struct described_os *kernel);
bool points_to_task(const struct described_os *kernel, const struct data_type *type);
void read_task_name(const struct described_os *kernel, uint32_t task, char name[OS_NAME_BYTES]);
struct os_wait read_wait(const struct described_os *kernel, uint32_t task,
			 struct watched_words *watched);

/* In task_lists.c. */
void list_described_tasks(struct os *os, struct os_control_blocks *tasks);
bool has_timer(const struct described_os *kernel, uint32_t task);

/* In object_names.c. `variable` gets the address of the pointer that gave the name, or 0. */
bool find_object_name(struct described_os *kernel, uint32_t object, char name[OS_NAME_BYTES],
		      uint32_t *variable);

/* In task_probes.c. */
void probes_start(struct os *os, bool is_traced);
void probes_see_switch(struct os *os, uint32_t old_sp, uint32_t new_sp);
void probes_see_hook(struct os *os, uint32_t pc);
void probes_resynchronise(struct os *os);
void probes_free(struct task_probes *probes);

#endif
