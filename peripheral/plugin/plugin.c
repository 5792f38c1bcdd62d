/* `section plugin`: a device whose model is in a shared object (orrery_device.h). */
#include <dlfcn.h>
#include <inttypes.h>

#include "peripheral/device.h"
#include "peripheral/plugin/orrery_device.h"
#include "support/base/digest.h"
#include "support/host/file_set.h"

enum { MAX_STATE_BYTES = 16 << 20, MAX_REGISTERS = 4096 };

struct plugin {
	struct device dev;
	void *library;
	const struct orrery_device_model *model;
	struct orrery_device instance;
	const char *compatible[2];
	VECTOR(struct device_register) registers;
	bool has_asked_time;
	struct event wakes;
	struct event counts; /* is due after a read of a value that is made from the time */
};

static struct plugin *plugin_of(const struct orrery_device *instance)
{
	return (struct plugin *)((char *)instance - offsetof(struct plugin, instance));
}

static uint64_t serve_cycles(const struct orrery_device *instance)
{
	struct plugin *plugin = plugin_of(instance);

	plugin->has_asked_time = true;
	return plugin->dev.wiring->clock->now;
}

static void serve_interrupt(struct orrery_device *instance, bool raised)
{
	device_set_irq(&plugin_of(instance)->dev, raised);
}

static void serve_wake_after(struct orrery_device *instance, uint64_t cycles)
{
	struct plugin *plugin = plugin_of(instance);

	device_wake_after(&plugin->dev, &plugin->wakes, min_u64(max_u64(cycles, 1), 1ULL << 60));
}

static bool serve_read(struct orrery_device *instance, uint32_t address, void *to, size_t size)
{
	return device_dma_read(&plugin_of(instance)->dev, address, to, size);
}

static bool serve_write(struct orrery_device *instance, uint32_t address, const void *from,
			size_t size)
{
	return device_dma_write(&plugin_of(instance)->dev, address, from, size);
}

static void serve_blame(struct orrery_device *instance, const char *message)
{
	device_blame_guest(&plugin_of(instance)->dev, message);
}

static uint32_t plugin_peek(const void *self, uint32_t offset, enum width width)
{
	const struct plugin *plugin = self;

	return plugin->model->peek(&plugin->instance, offset, width) & width_mask(width);
}

static uint32_t plugin_read(void *self, uint32_t offset, enum width width)
{
	struct plugin *plugin = self;
	uint32_t value;

	plugin->has_asked_time = false;
	value = plugin_peek(plugin, offset, width);
	if (plugin->has_asked_time)
		device_wake_after(&plugin->dev, &plugin->counts, 1);
	if (plugin->model->after_read)
		plugin->model->after_read(&plugin->instance, offset, width);
	return value;
}

static void plugin_write(void *self, uint32_t offset, enum width width, uint32_t value)
{
	struct plugin *plugin = self;

	plugin->model->write(&plugin->instance, offset, width, value & width_mask(width));
}

static void on_wake(void *self)
{
	struct plugin *plugin = self;

	if (plugin->model->wake)
		plugin->model->wake(&plugin->instance);
}

/* A name without a folder means a file here, as in every other key, and not dlopen's search. */
static bool load_model(struct plugin *plugin, const struct setting *library, struct error *err)
{
	const struct orrery_device_model *model;
	char *path;

	if (asprintf(&path, "%s%s", strchr(library->text, '/') ? "" : "./", library->text) < 0)
		return fail_no_memory(err);
	plugin->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	free(path);
	if (!plugin->library)
		return fail(err, "%s: cannot load the device: %s", library->origin, dlerror());
	model = plugin->model = dlsym(plugin->library, "orrery_device_model");
	if (!model)
		return fail(err, "%s: %s does not define orrery_device_model", library->origin,
			    library->text);
	if (model->version != ORRERY_DEVICE_VERSION)
		return fail(err,
			    "%s: %s is for version %" PRIu32
			    " of orrery_device.h, and this release has version %d",
			    library->origin, library->text, model->version, ORRERY_DEVICE_VERSION);
	if (!model->name || !model->peek || !model->write || !model->span ||
	    model->span % WIDTH_32 || !model->sizes ||
	    model->sizes > (WIDTH_8 | WIDTH_16 | WIDTH_32) || model->state_size > MAX_STATE_BYTES)
		return fail(err,
			    "%s: the model in %s lacks a name, peek or write, or has a bad span, "
			    "sizes or state_size",
			    library->origin, library->text);
	return true;
}

static bool list_registers(struct plugin *plugin, const struct setting *library, struct error *err)
{
	for (const struct orrery_register *at = plugin->model->registers; at && at->name; at++) {
		if (at->offset >= plugin->model->span || plugin->registers.count == MAX_REGISTERS)
			return fail(err,
				    "%s: the register %s lies outside the model's span, or is one "
				    "of over %d",
				    library->origin, at->name, MAX_REGISTERS);
		(void)vector_push(
			&plugin->registers,
			(struct device_register){ .name = at->name, .offset = at->offset });
	}
	if (!vector_push(&plugin->registers, (struct device_register){ .name = NULL }) ||
	    vector_failed(&plugin->registers))
		return fail_no_memory(err);
	plugin->dev.registers = plugin->registers.items;
	return true;
}

static bool plugin_describe(void *self, struct region *region, struct error *err)
{
	struct plugin *plugin = self;
	const struct setting *library = section_setting(plugin->dev.section, "library");

	if (!library->text)
		return fail(err, "%s: a plugin needs a library", region->origin);
	if (!load_model(plugin, library, err) || !list_registers(plugin, library, err))
		return false;
	region->name = section_text(plugin->dev.section, "name", plugin->model->name);
	region->size = plugin->model->span;
	region->widths = plugin->model->sizes;
	plugin->compatible[0] = plugin->model->compatible;
	return true;
}

static bool plugin_open(void *self, const struct section *section, struct error *err)
{
	struct plugin *plugin = self;
	const char *problem;

	plugin->wakes = (struct event){ .fire = on_wake, .self = plugin };
	plugin->counts = (struct event){ .fire = device_register_changes };
	plugin->instance = (struct orrery_device){
		.state = calloc_or_fail(plugin->model->state_size + 1, err),
		.argument = section_text(section, "argument", ""),
		.clock_period_ps = plugin->dev.wiring->clock_period_ps,
		.cycles = serve_cycles,
		.set_interrupt = serve_interrupt,
		.wake_after = serve_wake_after,
		.read_memory = serve_read,
		.write_memory = serve_write,
		.blame_guest = serve_blame,
	};
	if (!plugin->instance.state ||
	    !file_set_add_input(plugin->dev.wiring->files, section_text(section, "library", NULL),
				"a device's library", err))
		return false;
	problem = plugin->model->start ? plugin->model->start(&plugin->instance) : NULL;
	return !problem ||
	       fail(err, "%s: %s: %s", section->origin, plugin->dev.region->name, problem);
}

static void plugin_close(void *self)
{
	struct plugin *plugin = self;

	free(plugin->instance.state);
	vector_free(&plugin->registers);
	if (plugin->library)
		dlclose(plugin->library);
}

static void plugin_snapshot(void *self, struct snapshot *snapshot)
{
	struct plugin *plugin = self;
	const uint8_t *bytes = plugin->instance.state;
	size_t size = plugin->model->state_size;

	snapshot_bytes(snapshot, "state", &bytes, &size, MAX_STATE_BYTES);
	if (snapshot_loaded(snapshot) &&
	    snapshot_require(snapshot, size == plugin->model->state_size, "state"))
		memmove(plugin->instance.state, bytes, size);
}

static uint64_t plugin_digest(const void *self)
{
	const struct plugin *plugin = self;

	return digest_bytes(0, plugin->instance.state, plugin->model->state_size);
}

static const char *const *plugin_compatible(const void *self)
{
	return ((const struct plugin *)self)->compatible;
}

const struct device_type plugin_type = {
	.section = { .name = "plugin",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS, { TEXT_KEY("library") }, { TEXT_KEY("name") },
				  { TEXT_KEY("argument") }) },
	.size = sizeof(struct plugin),
	.widths = WIDTH_32,
	.needs_baseaddr = true,
	.node = { .name = "device", .compatible_of = plugin_compatible },
	.describe = plugin_describe,
	.open = plugin_open,
	.close = plugin_close,
	.read = plugin_read,
	.write = plugin_write,
	.peek = plugin_peek,
	.saved = (const struct field[]){ EVENT_FIELD(struct plugin, wakes),
					 EVENT_FIELD(struct plugin, counts),
					 { .name = NULL } },
	.snapshot = plugin_snapshot,
	.digest = plugin_digest,
};
