#include "tools/guest/os/description.h"

#include "support/image/debug_info.h"

enum value_kind { KIND_PATH, KIND_MEMBER, KIND_PATHS, KIND_TERM, KIND_CONDITION, KIND_FUNCTIONS };
enum scope_kind { SCOPE_STATIC, SCOPE_TASK, SCOPE_LOCK, SCOPE_TIMER };
enum { MAX_ITEM_BYTES = 256, MAX_INLINED_COPIES = 64 };

static const struct layout_key {
	const char *name;
	enum value_kind kind;
	enum scope_kind scope;
	size_t in_description, in_layout;
} layout_keys[] = {
#define OS_KEY(key, kind, scope)                                                      \
	{ #key, KIND_##kind, SCOPE_##scope, offsetof(struct kernel_description, key), \
	  offsetof(struct kernel_layout, key) },
#include "tools/guest/os/os_keys.def"
#undef OS_KEY
};

const struct config_key os_keys[] = {
	{ FLAG_KEY("enabled", 1) },
#define OS_KEY(key, kind, scope) { TEXT_KEY(#key) },
#include "tools/guest/os/os_keys.def"
#undef OS_KEY
	{ .name = NULL },
};

static const struct data_type *target_of(struct image *image, const struct os_path *path)
{
	const struct data_type *target = path->type && path->type->kind == TYPE_POINTER
						 ? image_pointer_target(image, path->type)
						 : NULL;

	return target && target->member_count ? target : NULL;
}

static bool is_built_in_kernel(const struct kernel_description *kernel, struct image *image,
			       const char *configured_current_task)
{
	struct os_scope scope = { .image = image };
	struct os_path current, other;
	struct error ignored;

	if (!os_parse_path(&scope, kernel->current_task, &current, &ignored) ||
	    (configured_current_task &&
	     (!os_parse_path(&scope, configured_current_task, &other, &ignored) ||
	      other.offsets[0] != current.offsets[0])))
		return false;
	scope.type = target_of(image, &current);
	return scope.type && os_parse_path(&scope, kernel->telltale, &other, &ignored) &&
	       !other.is_static;
}

/*
 * Adds the function, and each one that it is inlined into: the return of those comes soonest after
 * the inlined code, of all that can be hooked.
 */
static bool add_function(struct image *image, const char *name, struct os_functions *functions,
			 struct error *err)
{
	const struct symbol *symbol = NULL;
	uint32_t copies[MAX_INLINED_COPIES];
	size_t count = image_inlined_copies(image, name, copies, ARRAY_LENGTH(copies));
	size_t before = functions->count;

	while ((symbol = image_next_named(image, name, symbol)))
		if (symbol->kind == SYMBOL_FUNCTION && !vector_push(functions, symbol->address))
			return fail_no_memory(err);
	if (functions->count == before && !count)
		return fail(err, "the program has no function '%s'", name);
	for (size_t i = 0; i < count; i++) {
		symbol = image_function_at(image, copies[i]);
		if (symbol && !vector_push(functions, symbol->address))
			return fail_no_memory(err);
	}
	return true;
}

static bool add_path(const struct os_scope *scope, const char *text, struct os_paths *paths,
		     struct error *err)
{
	struct os_path path;

	return os_parse_path(scope, text, &path, err) &&
	       (vector_push(paths, path) || fail_no_memory(err));
}

static bool parse_list(const struct os_scope *scope, enum value_kind kind, const char *text,
		       void *list, struct error *err)
{
	static const char separators[] = ", \t\r\n";

	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		size_t length = strcspn(text, separators);
		char item[MAX_ITEM_BYTES] = "";

		memcpy(item, text, min_u64(length, sizeof(item) - 1));
		text += length;
		if (!(kind == KIND_PATHS ? add_path(scope, item, list, err)
					 : add_function(scope->image, item, list, err)) &&
		    !scope->is_lenient)
			return false;
	}
	return true;
}

static bool parse_value(struct kernel_layout *layout, const struct layout_key *key,
			struct os_scope scope, const char *text, struct error *err)
{
	const struct data_type **types[] = { [SCOPE_TASK] = &layout->task_type,
					     [SCOPE_LOCK] = &layout->lock_type,
					     [SCOPE_TIMER] = &layout->timer_type };
	static const char *const needs[] = { [SCOPE_TASK] = "current_task",
					     [SCOPE_LOCK] = "lock_queue, or a task_waits_for that "
							    "points to a structure",
					     [SCOPE_TIMER] = "timer_link" };
	void *value = (char *)layout + key->in_layout;

	if (key->kind == KIND_MEMBER)
		return os_parse_member(scope.image, text, types[key->scope], value, err);
	if (key->scope != SCOPE_STATIC) {
		scope.type = *types[key->scope];
		if (!scope.type)
			return fail(err, "it needs %s", needs[key->scope]);
	}
	switch (key->kind) {
	case KIND_PATH:
		return os_parse_path(&scope, text, value, err);
	case KIND_TERM:
		return os_parse_term(&scope, text, value, err);
	case KIND_CONDITION:
		return os_parse_condition(&scope, text, value, err);
	default:
		return parse_list(&scope, key->kind, text, value, err);
	}
}

static bool is_text(const struct data_type *type)
{
	return type->kind == TYPE_POINTER || (type->element && type->element->size == 1);
}

/* Checks the type of the value just read, and takes the scopes of later ones from it. */
static bool check_value(struct kernel_layout *layout, struct image *image, const void *value,
			struct error *err)
{
	const struct os_path *path = value;

	if (value == &layout->current_task) {
		layout->task_type = target_of(image, path);
		return layout->task_type || fail(err, "it must point to a structure");
	}
	if (value == &layout->task_waits_for)
		layout->lock_type = target_of(image, path);
	if (value == &layout->task_name || value == &layout->object_name ||
	    value == &layout->registry_name)
		return (is_text(path->type) && (path->count == 1 || path->is_static)) ||
		       fail(err, "it must be an array of characters, or a pointer to them");
	if (value == &layout->task_link || value == &layout->timer_link ||
	    value == &layout->task_waits_for || value == &layout->lock_holder)
		return path->type->kind == TYPE_POINTER || fail(err, "it must be a pointer");
	return true;
}

static bool read_key(struct kernel_layout *layout, struct image *image,
		     const struct kernel_description *kernel, const struct section *section,
		     const struct layout_key *key, struct error *err)
{
	const struct setting *setting = section_setting(section, key->name);
	const char *text = setting->text;
	struct os_scope scope = { .image = image, .is_lenient = !text };
	struct error why;

	if (!text)
		text = *(const char *const *)((const char *)kernel + key->in_description);
	if (!text || !*text)
		return true;
	if ((parse_value(layout, key, scope, text, &why) &&
	     check_value(layout, image, (char *)layout + key->in_layout, &why)) ||
	    scope.is_lenient)
		return true;
	return fail(err, "%s: os.%s = \"%s\": %s", setting->origin, key->name, text, why.message);
}

/* A state that is described but cannot be told in this program must not be the usual one. */
static void find_usual_state(struct kernel_layout *layout, const struct kernel_description *kernel)
{
	bool lists_ready = layout->task_ready.count || kernel->task_ready;
	bool lists_blocked = layout->task_blocked.count || kernel->task_blocked;

	layout->has_states = (lists_ready || lists_blocked) &&
			     lists_ready == (layout->task_ready.count != 0) &&
			     lists_blocked == (layout->task_blocked.count != 0);
	if (layout->has_states)
		layout->usual_state = !lists_ready     ? OS_READY
				      : !lists_blocked ? OS_BLOCKED
						       : OS_STATE_UNKNOWN;
}

bool os_is_configured(const struct config *config)
{
	const struct section *section = config_section(config, "os");

	for (size_t i = 0; i < ARRAY_LENGTH(layout_keys); i++)
		if (section_sets(section, layout_keys[i].name))
			return true;
	return false;
}

bool os_has_built_in_kernel(struct image *image)
{
	for (const struct kernel_description *kernel = built_in_kernels; kernel->name; kernel++)
		if (is_built_in_kernel(kernel, image, NULL))
			return true;
	return false;
}

const char *os_untyped_kernel(struct image *image)
{
	for (const struct kernel_description *kernel = built_in_kernels; kernel->name; kernel++) {
		char variable[MAX_ITEM_BYTES] = "";
		const struct symbol *symbol;

		memcpy(variable, kernel->current_task, strcspn(kernel->current_task, ".| "));
		symbol = image_symbol_named(image, variable);
		if (symbol && symbol->kind == SYMBOL_OBJECT &&
		    !image_type_at(image, symbol->address))
			return kernel->name;
	}
	return NULL;
}

bool kernel_layout_create(struct kernel_layout *layout, struct image *image,
			  const struct config *config, struct error *err)
{
	const struct section *section = config_section(config, "os");
	const char *current_task = section_text(section, "current_task", NULL);
	const struct kernel_description *kernel = built_in_kernels;

	while (kernel->name && !is_built_in_kernel(kernel, image, current_task))
		kernel++;
	*layout = (struct kernel_layout){ .name = kernel->name ? kernel->name : "section os" };
	for (size_t i = 0; i < ARRAY_LENGTH(layout_keys); i++)
		if (!read_key(layout, image, kernel, section, &layout_keys[i], err))
			return false;
	find_usual_state(layout, kernel);
	return true;
}

void kernel_layout_free(struct kernel_layout *layout)
{
#define FREE_PATH(value)
#define FREE_MEMBER(value)
#define FREE_TERM(value)
#define FREE_PATHS(value) vector_free(value);
#define FREE_CONDITION(value) vector_free(value);
#define FREE_FUNCTIONS(value) vector_free(value);
#define OS_KEY(key, kind, scope) FREE_##kind(&layout->key)
#include "tools/guest/os/os_keys.def"
#undef OS_KEY
}
