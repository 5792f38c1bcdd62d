/*
 * A description says in the terms of section os where a kernel keeps its tasks. It is built in
 * (kernels.c), configured, or both. Its layout is what that comes to in one program.
 */
#ifndef TOOLS_GUEST_OS_DESCRIPTION_H
#define TOOLS_GUEST_OS_DESCRIPTION_H

#include "tools/guest/os/expression.h"

struct kernel_description {
	const char *name;
	const char *telltale; /* of a built-in one: a member that only this kernel's tasks have */
#define OS_KEY(key, kind, scope) const char *key;
#include "tools/guest/os/os_keys.def"
#undef OS_KEY
};

/* Ends with one that has no name. */
extern const struct kernel_description built_in_kernels[];

struct os_paths {
	VECTOR_MEMBERS(struct os_path);
};

struct os_functions {
	VECTOR_MEMBERS(uint32_t); /* addresses */
};

#define LAYOUT_PATH struct os_path
#define LAYOUT_MEMBER struct os_path
#define LAYOUT_PATHS struct os_paths
#define LAYOUT_TERM struct os_term
#define LAYOUT_CONDITION struct os_condition
#define LAYOUT_FUNCTIONS struct os_functions

/* A member is empty if its key is not given, or if the program lacks what a built-in one names. */
struct kernel_layout {
	const char *name;
	const struct data_type *task_type;
	const struct data_type *lock_type, *timer_type; /* or NULL */
	bool has_states;
	enum os_state usual_state; /* of a task that meets none of the conditions */
#define OS_KEY(key, kind, scope) LAYOUT_##kind key;
#include "tools/guest/os/os_keys.def"
#undef OS_KEY
};

extern const struct config_key os_keys[];

/* Whether section os says anything about a kernel. */
bool os_is_configured(const struct config *config);

/* Whether the image holds one of the built-in kernels, which Linux is not. */
bool os_has_built_in_kernel(struct image *image);

/* The name of a built-in kernel that the symbols show, but whose types the image lacks; or NULL. */
const char *os_untyped_kernel(struct image *image);

/* Leaves `task_type` NULL if no kernel is described or recognised. Free the layout in any case. */
bool kernel_layout_create(struct kernel_layout *layout, struct image *image,
			  const struct config *config, struct error *err);
void kernel_layout_free(struct kernel_layout *layout);

#endif
