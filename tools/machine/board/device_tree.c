/* Imports a compiled device tree: its processor, memories and devices. */
#include "tools/machine/board/importer.h"

#ifdef HAVE_FDT

#include <inttypes.h>
#include <libfdt.h>

#include "peripheral/device.h"
#include "support/host/shared_library.h"
#include "tools/machine/boot/device_tree.h"

enum { MAX_DEPTH = 16, MAX_NODES = 10000 };

/* A tree says little of the processor, so it gets every unit that an operating system may want. */
static const char processor[] = "section cpu core = mor1kx timing = mor1kx ver = 0x12 rev = 1\n"
				"  hardfloat = 1 shadow_files = 1 end\n"
				"section ic enabled = 1 nsets = 256 nways = 2 blocksize = 32 end\n"
				"section dc enabled = 1 nsets = 256 nways = 2 blocksize = 32 end\n"
				"section immu enabled = 1 nsets = 64 nways = 1 end\n"
				"section dmmu enabled = 1 nsets = 64 nways = 1 end\n"
				"section pic enabled = 1 edge_trigger = 0 use_nmi = 0 end\n"
				"section pm enabled = 1 end\n";

/* clang-format off */
#define FDT_FUNCTIONS(X) \
	X(fdt_address_cells) X(fdt_check_full) X(fdt_get_name) X(fdt_get_phandle) X(fdt_getprop) \
	X(fdt_getprop_namelen) X(fdt_next_node) X(fdt_node_offset_by_compatible) \
	X(fdt_node_offset_by_phandle) X(fdt_path_offset) X(fdt_path_offset_namelen) \
	X(fdt_size_cells) X(fdt_strerror) X(fdt_stringlist_get) X(fdt_stringlist_search)
/* clang-format on */

struct tree_reader {
	struct node_reader reader; /* comes first, so that its functions can find the rest */
	struct {
		FDT_FUNCTIONS(LIBRARY_POINTER)
	} fdt;
	struct importer *importer;
	const void *tree;
	int path[MAX_DEPTH]; /* the nodes from the root to the one being read */
	int depth;	     /* of that node */
	int console;	     /* the node that gets the terminal; negative until one is known */
	bool has_memory;
	uint32_t core_count;
};

struct cells {
	const fdt32_t *at;
	int count;
};

static struct cells cells_of(const struct tree_reader *reader, int node, const char *name)
{
	int length;
	const fdt32_t *cells = reader->fdt.fdt_getprop(reader->tree, node, name, &length);

	return (struct cells){ cells, cells ? length / (int)sizeof(*cells) : 0 };
}

/* Takes a number of `count` cells, of which the last two matter. False if there are too few. */
static bool take_cells(struct cells *cells, int count, uint64_t *number)
{
	if (count <= 0 || count > cells->count)
		return false;
	cells->count -= count;
	for (*number = 0; count; count--)
		*number = *number << 32 | fdt32_ld(cells->at++);
	return true;
}

static int node_of(const struct tree_reader *reader)
{
	return reader->path[reader->depth];
}

static bool node_has(const struct node_reader *node, const char *property)
{
	const struct tree_reader *reader = (const struct tree_reader *)node;

	return reader->fdt.fdt_getprop(reader->tree, node_of(reader), property, NULL) != NULL;
}

static uint32_t node_number(const struct node_reader *node, const char *property,
			    uint32_t otherwise)
{
	const struct tree_reader *reader = (const struct tree_reader *)node;
	const struct cells cells = cells_of(reader, node_of(reader), property);

	return cells.count ? fdt32_ld(cells.at) : otherwise;
}

static bool node_lists(const struct tree_reader *reader, const char *property, const char *text)
{
	return reader->fdt.fdt_stringlist_search(reader->tree, node_of(reader), property, text) >=
	       0;
}

static bool node_is(const struct node_reader *node, const char *compatible)
{
	return node_lists((const struct tree_reader *)node, "compatible", compatible);
}

static uint32_t node_user_number(const struct node_reader *node, const char *compatible,
				 const char *property)
{
	const struct tree_reader *reader = (const struct tree_reader *)node;
	const int user = reader->fdt.fdt_node_offset_by_compatible(reader->tree, -1, compatible);
	const struct cells regmap = cells_of(reader, user, "regmap");
	const struct cells value = cells_of(reader, user, property);

	return regmap.count && value.count &&
			       fdt32_ld(regmap.at) ==
				       reader->fdt.fdt_get_phandle(reader->tree, node_of(reader))
		       ? fdt32_ld(value.at)
		       : UINT32_MAX;
}

static void node_set(struct node_reader *node, const char *key, uint64_t value)
{
	import_number(((struct tree_reader *)node)->importer, key, value);
}

static void node_add_memory(struct node_reader *node, const char *name, struct range range)
{
	import_memory(((struct tree_reader *)node)->importer, name, range.start, range_size(range));
}

/* Maps an address through the `ranges` of the bus at this depth. False if it does not get through.
 */
static bool cross_bus(const struct tree_reader *reader, int depth, uint64_t *address)
{
	const void *tree = reader->tree;
	const int bus = reader->path[depth];
	struct cells ranges = cells_of(reader, bus, "ranges");
	uint64_t child, parent, size;

	if (!ranges.count)
		return ranges.at != NULL;
	while (take_cells(&ranges, reader->fdt.fdt_address_cells(tree, bus), &child) &&
	       take_cells(&ranges, reader->fdt.fdt_address_cells(tree, reader->path[depth - 1]),
			  &parent) &&
	       take_cells(&ranges, reader->fdt.fdt_size_cells(tree, bus), &size)) {
		if (*address - child < size) {
			*address += parent - child;
			return true;
		}
	}
	return false;
}

/* The node's window of that number in the processor's addresses. False if it has no such window. */
static bool node_window(const struct node_reader *node, uint32_t index, struct range *window)
{
	const struct tree_reader *reader = (const struct tree_reader *)node;
	const int parent = reader->path[reader->depth - 1];
	struct cells reg = cells_of(reader, node_of(reader), "reg");
	uint64_t address = 0, size = 0;

	for (uint32_t i = 0; i <= index; i++)
		if (!take_cells(&reg, reader->fdt.fdt_address_cells(reader->tree, parent),
				&address) ||
		    !take_cells(&reg, reader->fdt.fdt_size_cells(reader->tree, parent), &size))
			return false;
	for (int depth = reader->depth - 1; depth > 0; depth--)
		if (!cross_bus(reader, depth, &address))
			return false;
	if (address > UINT32_MAX || size > (1ULL << 32) - address) {
		import_fail(reader->importer, "its reg runs past address 0xffffffff");
		return false;
	}
	*window = range_at(address, size);
	return true;
}

static bool is_any_of(const struct tree_reader *reader, const char *const *names)
{
	while (names && *names && !node_is(&reader->reader, *names))
		names++;
	return names && *names;
}

static bool matches(const struct tree_reader *reader, const struct device_node *model)
{
	return is_any_of(reader, model->compatible) || is_any_of(reader, model->also_matches) ||
	       (model->recognises && model->recognises(&reader->reader));
}

static const struct device_type *find_model(const struct tree_reader *reader)
{
	const struct device_type *const *type = device_types;

	while (*type && !matches(reader, &(*type)->node))
		type++;
	return *type;
}

/* Whether the node's interrupt goes straight to the processor, and not to a controller in between.
 */
static bool interrupts_processor(const struct tree_reader *reader)
{
	for (int depth = reader->depth; depth >= 0; depth--) {
		const struct cells parent =
			cells_of(reader, reader->path[depth], "interrupt-parent");

		if (parent.count)
			return !reader->fdt.fdt_getprop(reader->tree,
							reader->fdt.fdt_node_offset_by_phandle(
								reader->tree, fdt32_ld(parent.at)),
							"reg", NULL);
	}
	return true;
}

static void import_device(struct tree_reader *reader, const struct device_type *type,
			  struct range window)
{
	struct importer *importer = reader->importer;
	const struct config_key *irq = type_find_key(&type->section, "irq");

	import_section(importer, type->section.name);
	import_number(importer, "baseaddr", window.start);
	if (irq && node_has(&reader->reader, "interrupts") && interrupts_processor(reader))
		import_number(importer, "irq", node_number(&reader->reader, "interrupts", 0));
	else if (irq && node_has(&reader->reader, "interrupts"))
		report_warning(&importer->config->reporter,
			       "%s: its interrupt controller has no model, so it is put on line 0",
			       importer->origin);
	if (type->roles & DEVICE_CONSOLE && reader->console < 0)
		reader->console = node_of(reader);
	if (type->roles & DEVICE_CONSOLE && reader->console != node_of(reader))
		import_key(importer, "channel", "file:/dev/null,/dev/null");
	if (type->roles & DEVICE_NETWORK)
		import_key(importer, "rtx_type", "none");
	if (type->node.read)
		type->node.read(&reader->reader);
}

static void import_cache(struct tree_reader *reader, char kind)
{
	const struct node_reader *node = &reader->reader;
	char size[] = "?-cache-size", sets[] = "?-cache-sets", block[] = "?-cache-block-size";
	uint64_t way_bytes;

	size[0] = sets[0] = block[0] = kind;
	way_bytes = (uint64_t)node_number(node, sets, 0) * node_number(node, block, 0);
	if (!way_bytes || !node_has(node, size))
		return;
	import_section(reader->importer, kind == 'i' ? "ic" : "dc");
	import_number(reader->importer, "nsets", node_number(node, sets, 0));
	import_number(reader->importer, "nways", node_number(node, size, 0) / way_bytes);
	import_number(reader->importer, "blocksize", node_number(node, block, 0));
}

static void import_processor(struct tree_reader *reader)
{
	if (reader->core_count == MAX_CORES) {
		report_warning(&reader->importer->config->reporter,
			       "%s: only the first %d cores are simulated",
			       reader->importer->origin, MAX_CORES);
		return;
	}
	if (reader->core_count++) {
		import_section(reader->importer, "cpu");
		import_number(reader->importer, "cores", reader->core_count);
		return;
	}
	if (node_has(&reader->reader, "clock-frequency")) {
		import_section(reader->importer, "sim");
		import_key(reader->importer, "clkcycle", "%" PRIu32 "Hz",
			   node_number(&reader->reader, "clock-frequency", 0));
	}
	import_cache(reader, 'i');
	import_cache(reader, 'd');
}

/* Linux acknowledges both the OR1200's controller and the plain "or1k-pic" by writing 0. */
static void import_pic(struct tree_reader *reader)
{
	const struct node_reader *node = &reader->reader;

	if (node_is(node, pic_compatible(PIC_EDGE))) {
		import_section(reader->importer, "pic");
		import_number(reader->importer, "edge_trigger", 1);
	} else if (node_is(node, pic_compatible(PIC_LATCHED_LEVEL))) {
		import_section(reader->importer, "cpu");
		import_key(reader->importer, "core", "or1200");
	}
}

static void import_windows(struct tree_reader *reader, const char *full_name)
{
	const struct node_reader *node = &reader->reader;
	const bool is_memory = node_lists(reader, "device_type", "memory") ||
			       node_is(node, "mmio-sram") ||
			       (reader->depth == 1 && strncmp(full_name, "memory@", 7) == 0);
	const struct device_type *model = find_model(reader);
	struct range window,
		banked = { 0 }; /* the last bank: whole words, which byte windows share */
	char name[64];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(full_name, "@"), full_name);
	for (uint32_t i = 0; !reader->importer->failed && node_window(node, i, &window); i++) {
		if (!range_size(window) ||
		    (banked.start <= window.start && window.end <= banked.end))
			continue;
		if (is_memory) {
			import_memory(reader->importer, name, window.start, range_size(window));
			reader->has_memory = true;
		} else {
			import_bank(reader->importer, name, window.start, range_size(window));
			banked = (struct range){ window.start & ~3ULL, (window.end + 3) & ~3ULL };
		}
	}
	if (model && !is_memory && node_window(node, 0, &window))
		import_device(reader, model, window);
}

static bool is_disabled(const struct tree_reader *reader)
{
	return node_has(&reader->reader, "status") && !node_lists(reader, "status", "okay") &&
	       !node_lists(reader, "status", "ok");
}

/* Returns whether the node's children may be hardware too. */
static bool import_node(struct tree_reader *reader)
{
	const char *name = reader->fdt.fdt_get_name(reader->tree, node_of(reader), NULL);
	const char *parent =
		reader->fdt.fdt_get_name(reader->tree, reader->path[reader->depth - 1], NULL);

	if (!name || !parent || is_disabled(reader) || strcmp(name, "reserved-memory") == 0 ||
	    strcmp(name, "chosen") == 0)
		return false;
	import_locate(reader->importer, ", node %s", name);
	if (strcmp(parent, "cpus") == 0 && strcspn(name, "@") == 3 && strncmp(name, "cpu", 3) == 0)
		import_processor(reader);
	import_pic(reader);
	import_windows(reader, name);
	return !node_is(&reader->reader, "mmio-sram");
}

/* The node that /chosen names for the kernel's log, if it is a console that has a model. */
static int find_console(struct tree_reader probe)
{
	const void *tree = probe.tree;
	const char *path = probe.fdt.fdt_stringlist_get(
		tree, probe.fdt.fdt_path_offset(tree, "/chosen"), "stdout-path", 0, NULL);
	const struct device_type *model;

	if (path && path[0] != '/') {
		int length;
		const char *alias = probe.fdt.fdt_getprop_namelen(
			tree, probe.fdt.fdt_path_offset(tree, "/aliases"), path,
			(int)strcspn(path, ":"), &length);

		path = alias && length > 0 && !alias[length - 1] ? alias : NULL;
	}
	probe.path[0] =
		path && path[0] == '/'
			? probe.fdt.fdt_path_offset_namelen(tree, path, (int)strcspn(path, ":"))
			: -1;
	model = find_model(&probe);
	return model && model->roles & DEVICE_CONSOLE ? probe.path[0] : -1;
}

static void import_nodes(struct tree_reader *reader)
{
	int skipped_below = MAX_DEPTH;
	int count = 0;

	for (int node = reader->fdt.fdt_next_node(reader->tree, 0, &reader->depth);
	     node >= 0 && reader->depth > 0 && !reader->importer->failed;
	     node = reader->fdt.fdt_next_node(reader->tree, node, &reader->depth)) {
		if (reader->depth >= MAX_DEPTH || ++count > MAX_NODES) {
			import_fail(reader->importer, "a tree can have at most %d nodes, %d deep",
				    MAX_NODES, MAX_DEPTH);
		} else if (reader->depth <= skipped_below) {
			reader->path[reader->depth] = node;
			skipped_below = import_node(reader) ? MAX_DEPTH : reader->depth;
		}
	}
}

void device_tree_import(struct importer *importer, struct cursor tree)
{
	struct tree_reader reader = { .reader = { node_has, node_number, node_is, node_user_number,
						  node_window, node_set, node_add_memory },
				      .importer = importer,
				      .tree = tree.at };
	struct error why;
	int error;

	if (!shared_library_load("libfdt.so.1", FDT_FUNCTIONS(LIBRARY_NAME), &reader.fdt, &why)) {
		import_fail(importer, "%s", why.message);
		return;
	}
	error = tree.left < sizeof(struct fdt_header)
			? -FDT_ERR_TRUNCATED
			: reader.fdt.fdt_check_full(tree.at, tree.left);
	if (error) {
		import_fail(importer, "a damaged device tree (%s)", reader.fdt.fdt_strerror(error));
		return;
	}
	import_sections(importer, processor);
	import_section(importer, "linux");
	import_key(importer, "dtb", "%s", importer->file);
	reader.console = find_console(reader);
	import_nodes(&reader);
	importer->origin = importer->file;
	if (!reader.has_memory)
		import_fail(importer, "the device tree describes no memory");
}

#else

void device_tree_import(struct importer *importer, struct cursor tree)
{
	(void)tree;
	import_fail(importer, "Orrery was built without libfdt, so it cannot read a device tree");
}

#endif
