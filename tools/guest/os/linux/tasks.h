/* Linux's tasks as memory shows them now. A task is known by the address of its task_struct. */
#ifndef TOOLS_GUEST_OS_LINUX_TASKS_H
#define TOOLS_GUEST_OS_LINUX_TASKS_H

#include "tools/guest/os/linux/kernel.h"

enum { COMM_BYTES = 16 };

/* The kernel calls a thread's id its pid, and the process's id its tgid. */
struct task_identity {
	uint32_t tid, pid, priority;
	char name[COMM_BYTES]; /* padded with NULs */
};

uint32_t tasks_current(const struct linux_kernel *kernel);

/* Appends every task that has not ended. */
void tasks_list(const struct linux_kernel *kernel, struct os_control_blocks *tasks);

struct task_identity task_identity(const struct linux_kernel *kernel, uint32_t task);

/* The task's struct mm_struct. 0 for a kernel thread, and late in a task's exit. */
uint32_t task_mm(const struct linux_kernel *kernel, uint32_t task);

struct range task_kernel_stack(const struct linux_kernel *kernel, uint32_t task);

/* A register as it was when a user task last entered the kernel, if the kernel saved it. */
uint32_t task_user_register(const struct linux_kernel *kernel, uint32_t task, uint32_t number);

/*
 * The stack that a user task's r1 points into. Its start is 0 unless the kernel enforces one, and
 * its end is 0 unless it is the first stack of its program.
 */
struct range task_user_stack(const struct linux_kernel *kernel, uint32_t task, uint32_t sp);

/* These two are for a task that is not running. */
void task_context(const struct linux_kernel *kernel, uint32_t task, struct os_context *context);
struct os_wait task_wait(struct linux_kernel *kernel, uint32_t task);

#endif
