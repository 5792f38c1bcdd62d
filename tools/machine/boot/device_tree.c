#include "tools/machine/boot/device_tree.h"

#ifdef HAVE_FDT

#include <inttypes.h>
#include <libfdt.h>
#include <stdio.h>

#include "support/host/shared_library.h"

/* clang-format off */
#define FDT_FUNCTIONS(X) \
	X(fdt_add_subnode) X(fdt_begin_node) X(fdt_check_full) X(fdt_create) X(fdt_end_node) \
	X(fdt_finish) X(fdt_finish_reservemap) X(fdt_open_into) X(fdt_pack) X(fdt_path_offset) \
	X(fdt_property) X(fdt_setprop) X(fdt_strerror)
/* clang-format on */

enum { PIC_HANDLE = 1, ROOM_FOR_A_NODE = 1024, NODES_BESIDE_DEVICES = 4 + MAX_CORES };

/* Keeps the first error, so that the writing need not be checked step by step. */
struct tree_writer {
	struct node_writer node; /* comes first, so that its functions can find the rest */
	struct {
		FDT_FUNCTIONS(LIBRARY_POINTER)
	} fdt;
	void *tree;
	int error;
	uint32_t hertz, last_handle;
};

static bool load_libfdt(struct tree_writer *writer, struct error *err)
{
	return shared_library_load("libfdt.so.1", FDT_FUNCTIONS(LIBRARY_NAME), &writer->fdt, err);
}

static void check(struct tree_writer *writer, int result)
{
	if (result < 0 && !writer->error)
		writer->error = result;
}

static void put_bytes(struct tree_writer *writer, const char *name, const void *bytes, size_t size)
{
	check(writer, writer->fdt.fdt_property(writer->tree, name, bytes, (int)size));
}

static void put_text(struct tree_writer *writer, const char *name, const char *text)
{
	put_bytes(writer, name, text, strlen(text) + 1);
}

static void put_texts(struct tree_writer *writer, const char *name, const char *const *texts)
{
	struct bytes list = { 0 };

	for (; texts && *texts; texts++)
		bytes_append(&list, *texts, strlen(*texts) + 1);
	if (list.failed)
		check(writer, -FDT_ERR_NOSPACE);
	else if (list.size)
		put_bytes(writer, name, list.data, list.size);
	bytes_free(&list);
}

static void put_number(struct tree_writer *writer, const char *name, uint32_t value)
{
	const fdt32_t cell = cpu_to_fdt32(value);

	put_bytes(writer, name, &cell, sizeof(cell));
}

static void put_window(struct tree_writer *writer, uint64_t base, uint64_t size)
{
	const fdt64_t cells = cpu_to_fdt64(base << 32 | size);

	put_bytes(writer, "reg", &cells, sizeof(cells));
}

static void begin(struct tree_writer *writer, const char *name)
{
	check(writer, writer->fdt.fdt_begin_node(writer->tree, name));
}

static void end(struct tree_writer *writer)
{
	check(writer, writer->fdt.fdt_end_node(writer->tree));
}

static struct error node_name(const char *name, uint64_t base)
{
	struct error text;

	error_set(&text, "%s@%" PRIx64, name, base);
	return text;
}

static uint32_t base_of(const struct device *device)
{
	return section_u32(device->section, "baseaddr");
}

/* The stdout-path with the highest baud rate, since Linux waits for each character of its log. */
static const char *fastest_console(uint32_t hertz)
{
	enum { CYCLES_PER_BIT = 16 };
	uint32_t most = hertz / CYCLES_PER_BIT;

	if (most >= 4000000)
		return "serial0:4000000";
	if (most >= 921600)
		return "serial0:921600";
	return most >= 115200 ? "serial0:115200" : "serial0:9600";
}

/* For its early console Linux 6.1 maps 4 KiB, and panics if those reach into a second page. */
static bool suits_early_console(const struct device *console)
{
	enum { MAPPED_BYTES = 4096 };

	return !console || base_of(console) % PAGE_BYTES + MAPPED_BYTES <= PAGE_BYTES;
}

/* Each console gets an alias, and the first takes the kernel's log. */
static void put_console(struct tree_writer *writer, const struct machine *machine)
{
	struct error name;
	struct error path;
	uint32_t count = 0;

	begin(writer, "aliases");
	for (const struct device *device = machine->devices; device; device = device->next) {
		if (!device_has_role(device, DEVICE_CONSOLE) || !device->type->node.name)
			continue;
		error_set(&name, "serial%" PRIu32, count++);
		error_set(&path, "/%s",
			  node_name(device->type->node.name, base_of(device)).message);
		put_text(writer, name.message, path.message);
	}
	end(writer);
	begin(writer, "chosen");
	put_text(writer, "bootargs",
		 suits_early_console(machine_find_device(machine, DEVICE_CONSOLE, 0)) ? "earlycon"
										      : "");
	if (count)
		put_text(writer, "stdout-path", fastest_console(writer->hertz));
	end(writer);
}

static void put_memory(struct tree_writer *writer, struct range ram)
{
	begin(writer, node_name("memory", ram.start).message);
	put_text(writer, "device_type", "memory");
	put_window(writer, ram.start, range_size(ram));
	end(writer);
}

/* Linux matches every OpenRISC processor by this one `compatible` string. */
static void put_cores(struct tree_writer *writer, uint32_t count)
{
	begin(writer, "cpus");
	put_number(writer, "#address-cells", 1);
	put_number(writer, "#size-cells", 0);
	for (uint32_t core = 0; core < count; core++) {
		begin(writer, node_name("cpu", core).message);
		put_text(writer, "compatible", "opencores,or1200-rtlsvn481");
		put_number(writer, "reg", core);
		put_number(writer, "clock-frequency", writer->hertz);
		end(writer);
	}
	end(writer);
}

/*
 * Each name selects a way to acknowledge in Linux's irq-or1k-pic.c: not at all, by writing 1, or
 * by writing 0. QEMU's own trees name the first.
 */
const char *pic_compatible(enum pic_kind kind)
{
	static const char *const names[] = {
		[PIC_LEVEL] = "opencores,or1k-pic-level",
		[PIC_EDGE] = "opencores,or1k-pic-edge",
		[PIC_LATCHED_LEVEL] = "opencores,or1200-pic",
		[PIC_OR1KSIM] = "opencores,or1k-pic",
		[PIC_QEMU] = "opencores,or1k-pic-level",
	};

	return names[kind];
}

static void put_pic(struct tree_writer *writer, enum pic_kind kind)
{
	begin(writer, "interrupt-controller");
	put_text(writer, "compatible", pic_compatible(kind));
	put_number(writer, "#address-cells", 0);
	put_number(writer, "#interrupt-cells", 1);
	put_bytes(writer, "interrupt-controller", "", 0);
	put_number(writer, "phandle", PIC_HANDLE);
	end(writer);
}

static void put_node_number(struct node_writer *node, const char *name, uint32_t value)
{
	put_number((struct tree_writer *)node, name, value);
}

static void put_node_flag(struct node_writer *node, const char *name)
{
	put_bytes((struct tree_writer *)node, name, "", 0);
}

static void put_node_texts(struct node_writer *node, const char *name, const char *const *texts)
{
	put_texts((struct tree_writer *)node, name, texts);
}

static uint32_t put_new_handle(struct node_writer *node)
{
	struct tree_writer *writer = (struct tree_writer *)node;

	put_number(writer, "phandle", ++writer->last_handle);
	return writer->last_handle;
}

static void begin_next_node(struct node_writer *node, const char *name)
{
	end((struct tree_writer *)node);
	begin((struct tree_writer *)node, name);
}

static void put_device_windows(struct tree_writer *writer, const struct device *device)
{
	const struct device_node *node = &device->type->node;
	const struct range second =
		node->second_window ? node->second_window(device) : (struct range){ 0 };
	const fdt32_t cells[] = { cpu_to_fdt32(base_of(device)),
				  cpu_to_fdt32((uint32_t)device->region->size),
				  cpu_to_fdt32((uint32_t)second.start),
				  cpu_to_fdt32((uint32_t)range_size(second)) };

	put_bytes(writer, "reg", cells, node->second_window ? sizeof(cells) : sizeof(cells) / 2);
}

static void put_device(struct tree_writer *writer, const struct device *device, bool has_pic)
{
	const struct device_node *node = &device->type->node;

	begin(writer, node_name(node->name, base_of(device)).message);
	put_texts(writer, "compatible",
		  node->compatible_of ? node->compatible_of(device) : node->compatible);
	put_device_windows(writer, device);
	if (has_pic && device_has_irq(device))
		put_number(writer, "interrupts", irq_pic_input(&device->irq));
	if (node->has_clock)
		put_number(writer, "clock-frequency", writer->hertz);
	for (const char *const *flag = node->flags; flag && *flag; flag++)
		put_bytes(writer, *flag, "", 0);
	for (const struct device_property *at = node->numbers; at && at->name; at++)
		put_number(writer, at->name, at->value);
	if (node->write)
		node->write(device, &writer->node);
	end(writer);
}

static void put_root(struct tree_writer *writer, const struct machine *machine, struct range ram)
{
	bool has_pic = machine->processor.pic.enabled;

	begin(writer, "");
	put_text(writer, "model", "Orrery");
	put_text(writer, "compatible", "opencores,or1ksim");
	put_number(writer, "#address-cells", 1);
	put_number(writer, "#size-cells", 1);
	if (has_pic)
		put_number(writer, "interrupt-parent", PIC_HANDLE);
	put_console(writer, machine);
	put_memory(writer, ram);
	put_cores(writer, machine->processor.core_count);
	if (has_pic)
		put_pic(writer, machine->processor.pic.kind);
	for (const struct device *device = machine->devices; device; device = device->next)
		if (device->type->node.name)
			put_device(writer, device, has_pic);
	end(writer);
}

bool device_tree_generate(struct bytes *tree, const struct machine *machine, struct range ram,
			  struct error *err)
{
	size_t room = (size_t)(machine->bus.region_count + NODES_BESIDE_DEVICES) * ROOM_FOR_A_NODE;
	struct tree_writer writer = {
		.node = { put_node_number, put_node_flag, put_node_texts, put_new_handle,
			  begin_next_node },
		.last_handle = PIC_HANDLE,
		.tree = bytes_reserve(tree, room),
		.hertz = (uint32_t)min_u64(1000000000000 / machine->clock_period_ps, UINT32_MAX),
	};

	if (!writer.tree)
		return fail_no_memory(err);
	if (!load_libfdt(&writer, err))
		return false;
	memset(writer.tree, 0, room);
	check(&writer, writer.fdt.fdt_create(writer.tree, (int)room));
	check(&writer, writer.fdt.fdt_finish_reservemap(writer.tree));
	put_root(&writer, machine, ram);
	check(&writer, writer.fdt.fdt_finish(writer.tree));
	if (writer.error)
		return fail(err, "cannot make the device tree: %s",
			    writer.fdt.fdt_strerror(writer.error));
	tree->size = fdt_totalsize(writer.tree);
	return true;
}

static void set_chosen(struct tree_writer *writer, const char *command_line, struct range initrd)
{
	const fdt32_t start = cpu_to_fdt32((uint32_t)initrd.start);
	const fdt32_t limit = cpu_to_fdt32((uint32_t)initrd.end);
	void *tree = writer->tree;
	int chosen = writer->fdt.fdt_path_offset(tree, "/chosen");

	if (chosen < 0)
		chosen = writer->fdt.fdt_add_subnode(tree, 0, "chosen");
	if (command_line)
		check(writer, writer->fdt.fdt_setprop(tree, chosen, "bootargs", command_line,
						      (int)strlen(command_line) + 1));
	if (!range_size(initrd))
		return;
	check(writer,
	      writer->fdt.fdt_setprop(tree, chosen, "linux,initrd-start", &start, sizeof(start)));
	check(writer,
	      writer->fdt.fdt_setprop(tree, chosen, "linux,initrd-end", &limit, sizeof(limit)));
}

/* libfdt leaves padding as it finds it, so the room is zeroed: a run must repeat exactly. */
bool device_tree_set_chosen(struct bytes *tree, const char *name, const char *command_line,
			    struct range initrd, struct error *err)
{
	size_t more = ROOM_FOR_A_NODE + (command_line ? strlen(command_line) : 0);
	uint8_t *room = bytes_reserve(tree, more);
	struct tree_writer writer = { .tree = tree->data };

	if (!room)
		return fail_no_memory(err);
	if (!load_libfdt(&writer, err))
		return false;
	memset(room, 0, more);
	check(&writer, writer.fdt.fdt_check_full(writer.tree, tree->size));
	if (!writer.error)
		check(&writer,
		      writer.fdt.fdt_open_into(writer.tree, writer.tree, (int)(tree->size + more)));
	if (!writer.error)
		set_chosen(&writer, command_line, initrd);
	if (!writer.error)
		check(&writer, writer.fdt.fdt_pack(writer.tree));
	if (writer.error)
		return fail(err, "%s: a damaged device tree (%s)", name,
			    writer.fdt.fdt_strerror(writer.error));
	tree->size = fdt_totalsize(writer.tree);
	return true;
}

#else

bool device_tree_generate(struct bytes *tree, const struct machine *machine, struct range ram,
			  struct error *err)
{
	(void)tree;
	(void)machine;
	(void)ram;
	return fail(err, "Orrery was built without libfdt, so it cannot make a device tree; give "
			 "one with --dtb=FILE, or none with --dtb=none");
}

bool device_tree_set_chosen(struct bytes *tree, const char *name, const char *command_line,
			    struct range initrd, struct error *err)
{
	(void)tree;
	if (command_line || range_size(initrd))
		return fail(err, "Orrery was built without libfdt, so it cannot add to %s", name);
	return true;
}

#endif
