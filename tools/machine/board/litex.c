/*
 * Imports the csr.json that LiteX writes for a SoC (get_csr_json in its export.py). A "block" is
 * one entry of csr_bases: a core's registers, whose names in csr_registers begin with the block's.
 * Only this file uses jansson.
 */
#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "support/base/bits.h"
#include "support/base/range.h"
#include "support/base/vector.h"
#include "support/host/shared_library.h"
#include "support/trace/timing_config.h"
#include "tools/machine/board/importer.h"

enum { MAX_BLOCKS = 256, MAX_CSRS = 8192, BLOCK_BYTES = 0x800, MODELLED_WORDS = 64 };

struct litex_csr {
	const char *name; /* without the block's */
	uint32_t address, words;
	bool is_read_only;
};

/* clang-format off */
#define JANSSON_FUNCTIONS(X) \
	X(json_loads) X(json_delete) X(json_integer_value) X(json_string_value) \
	X(json_object_get) X(json_object_size) X(json_object_iter) X(json_object_iter_next) \
	X(json_object_iter_key) X(json_object_iter_value)
/* clang-format on */

/* As json_object_foreach. */
#define FOR_MEMBERS(reader, object, key, value)                            \
	for (void *at = (reader)->jansson.json_object_iter(object);        \
	     at && ((key) = (reader)->jansson.json_object_iter_key(at)) && \
	     ((value) = (reader)->jansson.json_object_iter_value(at));     \
	     at = (reader)->jansson.json_object_iter_next(object, at))

struct litex_reader {
	struct {
		JANSSON_FUNCTIONS(LIBRARY_POINTER)
	} jansson;
	struct importer *importer;
	json_t *bases, *registers, *constants, *memories;
	/* LiteX began to in November 2025, soon after its UART's events became levels. */
	bool lists_cores;
	bool has_console;

	/* The block being read: */
	const char *block;
	uint32_t base;
	VECTOR(struct litex_csr) csrs; /* by address */
};

static uint64_t number_of(struct litex_reader *reader, const json_t *value, const char *name)
{
	const json_int_t number = reader->jansson.json_integer_value(value);

	if (json_is_integer(value) && number >= 0 && number <= UINT32_MAX)
		return (uint64_t)number;
	import_fail(reader->importer, "%.80s must be an integer from 0 to 0xffffffff", name);
	return 0;
}

/* The constant of this name, after the present block's if the name begins with `_`. Or NULL. */
static const json_t *constant(const struct litex_reader *reader, const char *name)
{
	struct error whole;

	error_set(&whole, "%s%s", name[0] == '_' ? reader->block : "", name);
	return reader->jansson.json_object_get(reader->constants, whole.message);
}

static uint64_t constant_number(struct litex_reader *reader, const char *name, uint64_t otherwise)
{
	return constant(reader, name) ? number_of(reader, constant(reader, name), name) : otherwise;
}

/* A choice is a constant without a value, such as config_cpu_variant_linux. Returns its end. */
static const char *choice_of(const struct litex_reader *reader, const char *prefix)
{
	const char *name;
	json_t *value;

	FOR_MEMBERS(reader, reader->constants, name, value)
	if (strncmp(name, prefix, strlen(prefix)) == 0)
		return name + strlen(prefix);
	return "";
}

/* The parameters are those of LiteX's cores/cpu/mor1kx/core.py. */
static void import_processor(struct litex_reader *reader)
{
	struct importer *importer = reader->importer;
	const char *type = choice_of(reader, "config_cpu_type_");
	const char *variant = choice_of(reader, "config_cpu_variant_");
	const json_t *rom = reader->jansson.json_object_get(
		reader->jansson.json_object_get(reader->memories, "rom"), "base");
	const uint64_t start = constant_number(reader, "config_cpu_reset_addr",
					       rom ? number_of(reader, rom, "rom") : 0);

	if (strcmp(type, "mor1kx") != 0 && strcmp(type, "marocchino") != 0)
		import_fail(importer, "the SoC's processor is %.40s, which is no OpenRISC",
			    type[0] ? type : "not named");
	if (strcmp(type, "marocchino") == 0)
		report_warning(&importer->config->reporter,
			       "%s: marocchino has no model, so the cycles are those of a mor1kx",
			       importer->file);
	import_sections(importer,
			"section cpu core = mor1kx timing = mor1kx ver = 0x10 mac = 0 evbar = 0\n"
			"  doublefloat = 0 end\n"
			"section ic enabled = 1 nsets = 256 nways = 1 blocksize = 16 end\n"
			"section dc enabled = 1 nsets = 256 nways = 1 blocksize = 16 end\n"
			"section pic enabled = 1 edge_trigger = 0 use_nmi = 0 end\n"
			"section bus arbiter = litex end\n");
	if (strstr(variant, "linux"))
		import_sections(importer, "section immu enabled = 1 nsets = 64 nways = 1 end\n"
					  "section dmmu enabled = 1 nsets = 64 nways = 1 end\n");
	import_section(importer, "cpu");
	import_number(importer, "reset_address", start);
	import_number(importer, "hardfloat", strstr(variant, "fpu") != NULL);
	import_number(importer, "shadow_files", strstr(variant, "smp") != NULL);
	import_section(importer, "sim");
	/* A program that starts at the usual reset vector has its other vectors around it. */
	import_number(importer, "load_address", start % 0x2000 == 0x100 ? start - 0x100 : start);
	import_key(importer, "clkcycle", "%" PRIu64 "Hz",
		   number_of(reader, constant(reader, "config_clock_frequency"),
			     "config_clock_frequency"));
}

/* The entries of csr_bases or of memories, in an order that does not depend on the file's. */
struct litex_entries {
	size_t count;
	struct litex_entry {
		const char *name;
		json_t *value;
		json_int_t base;
	} items[MAX_BLOCKS];
};

/* The block "uart" comes first, since scripts and --uart mean the first UART. */
static int compare_entries(const void *a, const void *b)
{
	const struct litex_entry *left = a, *right = b;
	const int console_first =
		(strcmp(right->name, "uart") == 0) - (strcmp(left->name, "uart") == 0);

	if (console_first || left->base == right->base)
		return console_first ? console_first : strcmp(left->name, right->name);
	return left->base < right->base ? -1 : 1;
}

static void list_entries(const struct litex_reader *reader, struct litex_entries *list,
			 json_t *object)
{
	const char *name;
	json_t *value;

	list->count = 0;
	FOR_MEMBERS(reader, object, name, value)
	list->items[list->count++] = (struct litex_entry){
		name, value,
		reader->jansson.json_integer_value(
			json_is_object(value) ? reader->jansson.json_object_get(value, "base")
					      : value)
	};
	qsort(list->items, list->count, sizeof(*list->items), compare_entries);
}

static bool has_suffix(const char *name, const char *suffix)
{
	return strlen(name) >= strlen(suffix) &&
	       strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

static struct range region_of(struct litex_reader *reader, const char *name)
{
	const json_t *region = reader->jansson.json_object_get(reader->memories, name);
	struct error what;

	error_set(&what, "the base and size of %s", name);
	return range_at(
		number_of(reader, reader->jansson.json_object_get(region, "base"), what.message),
		number_of(reader, reader->jansson.json_object_get(region, "size"), what.message));
}

/* LiteX lists parts of a memory too, such as ethmac_rx or the place of a frame buffer. */
static bool is_part_of_another(struct litex_reader *reader, const char *name)
{
	const struct range range = region_of(reader, name);
	const char *other;
	json_t *value;

	FOR_MEMBERS(reader, reader->memories, other, value)
	{
		const struct range around = region_of(reader, other);

		if (around.start <= range.start && range.end <= around.end &&
		    (strcmp(other, name) < 0 || range_size(around) > range_size(range)))
			return true;
	}
	return false;
}

static void import_memories(struct litex_reader *reader)
{
	struct litex_entries memories;

	list_entries(reader, &memories, reader->memories);
	for (size_t i = 0; i < memories.count; i++) {
		const char *name = memories.items[i].name;
		const char *type = reader->jansson.json_string_value(
			reader->jansson.json_object_get(memories.items[i].value, "type"));
		const struct range range = region_of(reader, name);

		if (!range_size(range) || is_part_of_another(reader, name))
			continue;
		if (type && strstr(type, "io") && !strstr(name, "ethmac")) {
			import_bank(reader->importer, name, range.start, range_size(range));
			continue;
		}
		import_memory(reader->importer, name, range.start, range_size(range));
		if (!constant_number(reader, "config_bus_bursting", 0) ||
		    (strcmp(name, "main_ram") == 0 &&
		     reader->jansson.json_object_get(reader->bases, "sdram")))
			import_number(reader->importer, "bursts", 0);
		if (strcmp(name, "rom") == 0 || has_suffix(name, "flash"))
			import_key(reader->importer, "delayw", "-1");
	}
}

static int compare_csrs(const void *a, const void *b)
{
	const struct litex_csr *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

/* A block's registers are told by address too, since uart_phy's names begin like uart's. */
static void list_csrs(struct litex_reader *reader)
{
	const size_t length = strlen(reader->block);
	const char *name;
	json_t *entry;

	reader->csrs.count = 0;
	FOR_MEMBERS(reader, reader->registers, name, entry)
	{
		const char *type = reader->jansson.json_string_value(
			reader->jansson.json_object_get(entry, "type"));
		struct litex_csr csr;

		if (strncmp(name, reader->block, length) != 0 || name[length] != '_')
			continue;
		csr = (struct litex_csr){
			name + length + 1,
			(uint32_t)number_of(reader, reader->jansson.json_object_get(entry, "addr"),
					    name),
			(uint32_t)number_of(reader, reader->jansson.json_object_get(entry, "size"),
					    name),
			type && strcmp(type, "ro") == 0
		};
		if (csr.address < reader->base || csr.address - reader->base >= BLOCK_BYTES)
			continue;
		if (csr.address % 4 || !csr.words || csr.words > BLOCK_BYTES / 4)
			import_fail(reader->importer, "%.80s has a bad addr or size", name);
		else if (!vector_push(&reader->csrs, csr))
			import_fail(reader->importer, "out of memory");
	}
	vector_sort(&reader->csrs, compare_csrs);
}

static const struct litex_csr *find_csr(const struct litex_reader *reader, const char *name)
{
	for (const struct litex_csr *csr = reader->csrs.items; csr < vector_end(&reader->csrs);
	     csr++)
		if (strcmp(csr->name, name) == 0)
			return csr;
	return NULL;
}

static void import_csr_width(struct litex_reader *reader)
{
	import_number(reader->importer, "csr_width",
		      constant_number(reader, "config_csr_data_width", 32));
}

/* Starts a model's section, with the keys that place its CSRs. */
static void import_csr_device(struct litex_reader *reader, const char *type)
{
	struct importer *importer = reader->importer;
	char list[MODELLED_WORDS * 56] = "";
	size_t length = 0;
	uint64_t next = reader->base;

	for (const struct litex_csr *csr = reader->csrs.items;
	     csr < vector_end(&reader->csrs) &&
	     csr->address < reader->base + 4ULL * MODELLED_WORDS && csr->address >= next;
	     csr++) {
		if (csr->address > next)
			length += (size_t)snprintf(list + length, sizeof(list) - length,
						   " reserved:%d", (int)(csr->address - next) / 4);
		length += (size_t)snprintf(list + length, sizeof(list) - length,
					   csr->words > 1 ? " %.36s:%d" : " %.36s", csr->name,
					   (int)csr->words);
		next = csr->address + 4ULL * csr->words;
	}
	import_section(importer, type);
	import_number(importer, "baseaddr", reader->base);
	if (constant(reader, "_interrupt") && section_has_key(importer->section, "irq"))
		import_number(importer, "irq", constant_number(reader, "_interrupt", 0));
	import_csr_width(reader);
	if (constant(reader, "config_csr_ordering_little"))
		import_key(importer, "csr_ordering", "little");
	import_key(importer, "csrs", "%s", list + (length != 0));
}

static bool is_simulated(const struct litex_reader *reader)
{
	const char *platform =
		reader->jansson.json_string_value(constant(reader, "config_platform_name"));

	return platform && strcasecmp(platform, "sim") == 0;
}

static void import_uart(struct litex_reader *reader)
{
	struct importer *importer = reader->importer;
	struct error flag;

	import_csr_device(reader, "litex_uart");
	if (reader->has_console)
		import_key(importer, "channel", "file:/dev/null,/dev/null");
	reader->has_console = true;
	if (is_simulated(reader))
		import_number(importer, "baud", 0);
	error_set(&flag, "config_%s_rx_fifo_rx_we", reader->block);
	if (constant(reader, flag.message))
		import_number(importer, "rx_fifo_rx_we", 1);
	else if (!reader->lists_cores)
		import_number(importer, "edge_events", 1);
}

static void import_ethernet(struct litex_reader *reader)
{
	struct importer *importer = reader->importer;
	struct error first_slots;

	error_set(&first_slots,
		  reader->jansson.json_object_get(reader->memories, reader->block) ? "%s" : "%s_rx",
		  reader->block);
	import_csr_device(reader, "liteeth");
	import_key(importer, "rtx_type", "none");
	import_number(importer, "buffer", region_of(reader, first_slots.message).start);
	import_number(importer, "rx_slots", constant_number(reader, "_rx_slots", 2));
	import_number(importer, "tx_slots", constant_number(reader, "_tx_slots", 2));
	import_number(importer, "slot_size", constant_number(reader, "_slot_size", 2048));
}

/* The BIOS tunes a DDR PHY until it reads, through each phase, what it wrote through that one. */
static const struct litex_csr *find_echoed(const struct litex_reader *reader,
					   const struct litex_csr *csr)
{
	struct error name;

	if (strncmp(csr->name, "dfii_pi", 7) != 0 || !has_suffix(csr->name, "_rddata"))
		return NULL;
	error_set(&name, "%.*swrdata", (int)(strlen(csr->name) - strlen("rddata")), csr->name);
	return find_csr(reader, name.message);
}

/* What else a PHY must show for the BIOS to find its delays (liblitedram's sdram.c). */
static void import_tuning(struct importer *importer, const char *name, uint32_t word_mask,
			  bool is_lowest)
{
	if (strcmp(name, "burstdet_seen") == 0)
		import_number(importer, "always_set", word_mask);
	/* Write levelling awaits ones from the chips before anything has been written. */
	else if (strcmp(name, "dfii_pi0_wrdata") == 0)
		import_number(importer, "reset", word_mask);
	/* A quarter of the chips' clock period, as a 7-series FPGA has it at 400 MHz. */
	else if (strcmp(name, "half_sys8x_taps") == 0 && is_lowest)
		import_number(importer, "reset", 8);
}

static void import_bank_csr(struct litex_reader *reader, const struct litex_csr *csr)
{
	struct importer *importer = reader->importer;
	const struct litex_csr *echoed = find_echoed(reader, csr);
	const uint64_t width = constant_number(reader, "config_csr_data_width", 32);
	const bool is_little = constant(reader, "config_csr_ordering_little");

	for (uint32_t i = 0; i < csr->words; i++) {
		const uint32_t part = is_little ? i : csr->words - 1 - i;
		char name[64];

		snprintf(name, sizeof(name), csr->words > 1 ? "%.58s%u" : "%.58s", csr->name, part);
		for (char *at = name; *at; at++)
			*at = (char)toupper((unsigned char)*at);
		import_section(importer, "register");
		import_name(importer, name);
		import_number(importer, "address", csr->address + 4ULL * i);
		if (echoed && i < echoed->words)
			import_number(importer, "reads_from", echoed->address + 4ULL * i);
		else if (csr->is_read_only)
			import_number(importer, "read_only", UINT32_MAX);
		else if (width < 32)
			import_number(importer, "read_only", UINT32_MAX << width);
		import_tuning(importer, csr->name, width < 32 ? ~(UINT32_MAX << width) : UINT32_MAX,
			      part == 0);
	}
}

/* LiteX's simulator gives the chips the cycles that they take at 100 MHz, whatever its clock. */
static void import_simulated_times(struct litex_reader *reader)
{
	static const struct {
		const char *key;
		uint32_t cycles;
	} times[] = { { "trp", 2 },  { "trcd", 2 }, { "twr", 2 },
		      { "tras", 5 }, { "trfc", 7 }, { "trefi", 782 } };
	const uint64_t period = UINT64_C(1000000000000) /
				max_u64(constant_number(reader, "config_clock_frequency", 0), 1);

	for (size_t i = 0; i < ARRAY_LENGTH(times); i++)
		import_key(reader->importer, times[i].key, "%" PRIu64 "ps",
			   times[i].cycles * period);
}

/* The file has the L2's size, and the width of the controller's phases, but not the chips' times.
 */
static void import_sdram(struct litex_reader *reader)
{
	struct importer *importer = reader->importer;
	const uint64_t l2_bytes = constant_number(reader, "config_l2_size", 0);
	uint64_t width = 0, phases = 0;

	for (const struct litex_csr *csr = reader->csrs.items; csr < vector_end(&reader->csrs);
	     csr++) {
		if (has_suffix(csr->name, "_wrdata")) {
			width += csr->words * constant_number(reader, "config_csr_data_width", 32) /
				 8;
			phases++;
		}
	}
	if (!phases || !reader->jansson.json_object_get(reader->memories, "main_ram"))
		return;
	/* Some modules add bits for error correction, which hold no data. */
	width = min_u64(UINT64_C(1) << log2_u64(max_u64(width, 1)), MOST_L2_LINE_BYTES);
	import_sections(importer,
			"section bus memory = main_ram end section sdram enabled = 1 end");
	import_section(importer, "sdram");
	import_number(importer, "width", width);
	if (is_simulated(reader))
		import_simulated_times(reader);
	if (!l2_bytes)
		return;
	import_section(importer, "l2");
	import_number(importer, "enabled", 1);
	import_number(importer, "blocksize", max_u64(width, LEAST_L2_LINE_BYTES));
	import_number(importer, "nsets", l2_bytes / max_u64(width, LEAST_L2_LINE_BYTES));
}

/* A model is chosen by a register that only its core has, since users name blocks as they like. */
static void import_block(struct litex_reader *reader)
{
	struct importer *importer = reader->importer;
	const char *identifier =
		reader->jansson.json_string_value(constant(reader, "config_identifier"));

	if (strcmp(reader->block, "identifier_mem") == 0) {
		import_section(importer, "litex_identifier");
		import_number(importer, "baseaddr", reader->base);
		import_csr_width(reader);
		import_key(importer, "text", "%.*s",
			   identifier ? (int)min_u64(strcspn(identifier, "\n"), 255) : 0,
			   identifier ? identifier : "");
	} else if (find_csr(reader, "scratch") &&
		   (find_csr(reader, "bus_errors") || strcmp(reader->block, "ctrl") == 0)) {
		import_csr_device(reader, "litex_ctrl");
	} else if (find_csr(reader, "rxtx") && find_csr(reader, "txfull")) {
		import_uart(reader);
	} else if (find_csr(reader, "reload") && find_csr(reader, "update_value")) {
		import_csr_device(reader, "litex_timer");
	} else if (find_csr(reader, "sram_writer_slot")) {
		import_ethernet(reader);
	} else {
		import_bank(importer, reader->block, reader->base, BLOCK_BYTES);
		import_csr_width(reader);
		for (size_t i = 0; i < reader->csrs.count && !importer->failed; i++)
			import_bank_csr(reader, &reader->csrs.items[i]);
		if (strcmp(reader->block, "sdram") == 0)
			import_sdram(reader);
	}
}

static void import_soc(struct litex_reader *reader)
{
	struct litex_entries blocks;

	if (!json_is_object(reader->bases) || !json_is_object(reader->registers) ||
	    !json_is_object(reader->constants) || !json_is_object(reader->memories))
		import_fail(reader->importer, "this is not LiteX's csr.json, which has csr_bases, "
					      "csr_registers, constants and memories");
	else if (reader->jansson.json_object_size(reader->bases) > MAX_BLOCKS ||
		 reader->jansson.json_object_size(reader->memories) > MAX_BLOCKS ||
		 reader->jansson.json_object_size(reader->registers) > MAX_CSRS)
		import_fail(reader->importer,
			    "a SoC can have %d blocks, as many memories and %d CSRs", MAX_BLOCKS,
			    MAX_CSRS);
	if (reader->importer->failed)
		return;
	import_processor(reader);
	import_memories(reader);
	list_entries(reader, &blocks, reader->bases);
	for (size_t i = 0; i < blocks.count; i++) {
		reader->block = blocks.items[i].name;
		import_locate(reader->importer, ", block %s", reader->block);
		reader->base = (uint32_t)number_of(reader, blocks.items[i].value, "its base");
		list_csrs(reader);
		if (reader->importer->failed)
			return;
		import_block(reader);
	}
}

void litex_import(struct importer *importer, const char *json)
{
	struct litex_reader reader = { .importer = importer };
	json_error_t error;
	struct error why;
	json_t *root;

	if (!shared_library_load("libjansson.so.4", JANSSON_FUNCTIONS(LIBRARY_NAME),
				 &reader.jansson, &why)) {
		import_fail(importer, "%s", why.message);
		return;
	}
	root = reader.jansson.json_loads(json, 0, &error);
	if (!root) {
		import_locate(importer, ":%d", error.line);
		import_fail(importer, "bad JSON: %s", error.text);
		return;
	}
	reader.bases = reader.jansson.json_object_get(root, "csr_bases");
	reader.registers = reader.jansson.json_object_get(root, "csr_registers");
	reader.constants = reader.jansson.json_object_get(root, "constants");
	reader.lists_cores = reader.jansson.json_object_get(root, "cores");
	reader.memories = reader.jansson.json_object_get(root, "memories");
	import_soc(&reader);
	vector_free(&reader.csrs);
	reader.jansson.json_delete(root);
}
