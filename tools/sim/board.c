#include "tools/sim/board.h"

#include <inttypes.h>

#include "cpu/timing/model.h"
#include "peripheral/virtio/slot.h"
#include "support/config/edit.h"
#include "tools/machine/board/board.h"
#include "tools/machine/sections.h"
#include "tools/or1ksim/branch_statistics.h"
#include "tools/or1ksim/logs.h"
#include "tools/or1ksim/vapi/server.h"

static bool resize_built_in_ram(struct config *config, uint64_t size, struct error *err)
{
	struct error assignment;

	error_set(&assignment, "memory.size=%" PRIu64, size);
	if (!config_override(config, assignment.message, "-m", err))
		return false;
	if (size <= section_u32(config_section(config, "uart"), "baseaddr"))
		return true;
	report_warning(&config->reporter,
		       "-m: this much RAM leaves no room for the built-in devices");
	return config_override(config, "uart.enabled=0", "-m", err) &&
	       config_override(config, "ethernet.enabled=0", "-m", err);
}

static bool add_ram(struct config *config, uint64_t size, struct error *err)
{
	size_t index = config_count(config, "memory");
	struct error name;
	struct error extent;

	error_set(&name, "memory[%zu].name=Default RAM", index);
	error_set(&extent, "memory[%zu].size=%" PRIu64, index, size);
	return config_override(config, name.message, "-m", err) &&
	       config_override(config, extent.message, "-m", err);
}

/* The main RAM of a board is its largest writable memory. */
static bool resize_main_ram(struct config *config, uint64_t size, struct error *err)
{
	int64_t largest = -1;
	size_t index = 0, chosen = config_count(config, "memory");
	struct error assignment;

	for (const struct section *at = config_section(config, "memory"); at;
	     at = section_next_of_type(at), index++) {
		if (section_number(at, "delayw") >= 0 && section_number(at, "size") > largest) {
			largest = section_number(at, "size");
			chosen = index;
		}
	}
	error_set(&assignment, "memory[%zu].size=%" PRIu64, chosen, size);
	return config_override(config, assignment.message, "-m", err);
}

static bool read_board(struct config *config, const struct options *options, struct error *err)
{
	const char *board =
		options->board || options->config_path ? options->board : BUILT_IN_BOARD;
	uint64_t size = options->memory_size;

	if ((board && !board_import(config, board, err)) ||
	    (options->svd_path && !svd_import(config, options->svd_path, err)) ||
	    (options->config_path && !board_amend(config, options->config_path, err)))
		return false;
	if (!size)
		return true;
	if (options->board)
		return resize_main_ram(config, size, err);
	return board ? resize_built_in_ram(config, size, err) : add_ram(config, size, err);
}

/*
 * Defaults cpu.core to or1ksim, or to mor1kx if the file sets cpu.timing, a key that or1ksim lacks.
 * This precedes the command line's settings, so that --timing changes cycles only.
 */
static bool settle_core(struct config *config, struct error *err)
{
	const struct section *cpu = config_section(config, "cpu");
	const char *core =
		section_u32(cpu, "timing") == MODEL_OR1200 ? "cpu.core=or1200" : "cpu.core=mor1kx";

	return section_sets(cpu, "core") ||
	       config_override(config, section_sets(cpu, "timing") ? core : "cpu.core=or1ksim",
			       "the default", err);
}

/* An option for "uart" or "ethernet" applies to any device that has the same roles. */
static bool stands_for(const struct section *section, const char *name)
{
	const struct device_type *wanted = device_type_named(name);
	const struct device_type *type = wanted ? device_type_named(section->type->name) : NULL;

	return type ? (type->roles & wanted->roles) != 0 : strcmp(section->type->name, name) == 0;
}

static struct section *find_enabled(const struct config *config, const char *name)
{
	struct section *section = config->first;

	while (section && !(stands_for(section, name) && section_is_enabled(section)))
		section = section->next;
	return section;
}

static bool assign_key(struct config *config, const char *option, struct option_key key,
		       const char *value, struct error *err)
{
	struct section *section = find_enabled(config, key.section);
	const char *origin = config_keep(config, "--%s", option);

	if (!origin)
		return fail_no_memory(err);
	if (!section)
		return fail(err, "%s: the configuration enables no %s", origin, key.section);
	if (!section->origin)
		section->origin = origin;
	return section_assign(config, section, type_find_key(section->type, key.key), value, origin,
			      err);
}

/* Applies --net, which unlike ethernet.rtx_type can name the interface too, as in tap:NAME. */
static bool choose_network(struct config *config, struct option_key kind, const char *value,
			   struct error *err)
{
	if (strncmp(value, "tap:", 4) == 0)
		return assign_key(config, "net", kind, "tap", err) &&
		       assign_key(config, "net", (struct option_key){ "ethernet", "tap_dev" },
				  value + 4, err);
	for (const char *const *word = NAMES("slirp", "user", "tap", "file", "none"); *word; word++)
		if (strcmp(*word, value) == 0)
			return assign_key(config, "net", kind, value, err);
	return fail(err, "--net cannot be \"%s\"; it must be slirp, tap:NAME, file or none", value);
}

/* Applies the options of the group SETS_KEY. --forward implies --net=slirp. */
static bool apply_key_options(struct config *config, const struct command_line *line,
			      struct error *err)
{
	const struct option_key network = { "ethernet", "rtx_type" };

	if (command_line_option(line, "forward")->is_given &&
	    !command_line_option(line, "net")->is_given &&
	    !assign_key(config, "forward", network, "slirp", err))
		return false;
	for (size_t row = 0; row < line->program->option_count; row++) {
		const struct option_spec *option = &line->program->options[row];
		const struct option_key *key = option->data;
		const char *value = line->given[row].value;

		if (option->group & SETS_KEY && value &&
		    !(strcmp(option->name, "net") == 0
			      ? choose_network(config, *key, value, err)
			      : assign_key(config, option->name, *key, value, err)))
			return false;
	}
	return true;
}

static bool add_device(struct config *config, const char *origin, struct option_key key,
		       const char *value, struct error *err)
{
	struct section *section =
		config_add_section(config, config_find_type(config, key.section), origin);

	return section ? section_assign(config, section, type_find_key(section->type, key.key),
					value, origin, err)
		       : fail_no_memory(err);
}

/* This precedes --set, which can then change the devices. */
static bool add_virtio_devices(struct config *config, const struct options *options,
			       struct error *err)
{
	bool wants_network = false;

	for (size_t i = 0; i < options->disks.count; i++)
		if (!add_device(config, "--disk", (struct option_key){ "virtio_blk", "file" },
				options->disks.items[i], err))
			return false;
	if (options->shared_folder &&
	    !add_device(config, "--share", (struct option_key){ "virtio_9p", "folder" },
			options->shared_folder, err))
		return false;
	for (const char *const *name = NAMES("net", "forward", "pcap"); *name; name++)
		wants_network |= command_line_option(&options->line, *name)->is_given;
	return !wants_network || find_enabled(config, "ethernet") || !virtio_empty_slot(config) ||
	       add_device(config, "--net", (struct option_key){ "virtio_net", "rtx_type" }, "none",
			  err);
}

bool configure_board(struct config *config, const struct options *options, struct error *err)
{
	struct error text;

	if (!define_sections(config, err) || !read_board(config, options, err) ||
	    !settle_core(config, err) || !add_virtio_devices(config, options, err))
		return false;
	for (size_t i = 0; i < options->overrides.count; i++) {
		error_set(&text, "--set %.200s", options->overrides.items[i]);
		if (!config_override(config, options->overrides.items[i], text.message, err))
			return false;
	}
	if (!apply_key_options(config, &options->line, err))
		return false;
	if (options->no_server && !options->server &&
	    !config_override(config, "debug.enabled=0", "--nosrv", err))
		return false;
	if (options->no_server && options->server)
		report_warning(&config->reporter, "--nosrv is ignored because --srv is given");
	if (!options->timing)
		return true;
	error_set(&text, "cpu.timing=%s", options->timing);
	return config_override(config, text.message, "--timing", err);
}

struct image *open_program(const struct options *options, const struct config *config,
			   struct error *err)
{
	const uint32_t address =
		command_line_option(&options->line, "load-address")->is_given
			? options->load_address
			: section_u32(config_section(config, "sim"), "load_address");
	struct image *image;

	if (!options->program)
		return image_open_empty(err);
	image = image_open(options->program, options->image_format, address, err);
	if (image)
		image_keep_names_on_one_line(image);
	return image;
}

struct machine *create_machine(const struct options *options, struct config *config,
			       struct image *image, struct console console, struct error *err)
{
	const struct machine_setup setup = {
		.config = config,
		.image = image,
		.image_path = options->program ? options->program : "(no program)",
		.sysroot = options->sysroot,
		.semihosting = options->semihosting,
		.engine = options->engine,
		.console = console,
		.names_board = options->board != NULL,
		.quiet = options->quiet,
		.report_memory_errors = options->report_memory_errors,
		.strict_npc = options->strict_npc,
		.needs_recorder = options->checks != 0,
	};
	const char *board_path =
		options->board && !board_is_shipped(options->board) ? options->board : NULL;
	struct machine *machine = vapi_create_machine(setup, err);

	if (machine && (board_path || options->svd_path) && !options->quiet)
		board_list_banks(machine);
	if (machine && file_set_add_input(&machine->files, board_path, "the board", err) &&
	    file_set_add_input(&machine->files, options->svd_path, "the SVD file", err) &&
	    logs_attach(machine, err) && branch_statistics_attach(machine, err) &&
	    text_trace_attach(machine, options->trace_style, err))
		return machine;
	machine_destroy(machine);
	return NULL;
}
