/* Imports the peripherals of a CMSIS-SVD file as banks, with their registers and fields. */
#include <inttypes.h>
#include <stdio.h>

#include "peripheral/bank/bank.h"
#include "tools/machine/board/board.h"
#include "tools/machine/board/svd_elements.h"

enum { MAX_NESTING = 16, MAX_FIELD_TEXT = 32 * 72 };

/* What a part passes on to those within it. */
struct svd_scope {
	uint64_t address;
	struct svd_name prefix; /* the names of the clusters around a register */
	uint64_t bits, reset, reset_mask;
	const char *access;
	uint32_t depth;
};

struct svd_register {
	struct svd_name name;
	uint64_t address;
	uint32_t bytes, order, line;
	uint64_t reset, read_only, write_one_clears, read_clears;
	bool is_write_only;
	const char *fields; /* as the key has them */
};

struct svd_bank {
	struct svd_name name;
	struct range extent;
	uint32_t line;
};

struct svd_reader {
	struct svd_file file;
	VECTOR(struct svd_register) registers;
	VECTOR(struct svd_bank) banks;
	struct range extent;	/* of the peripheral being read */
	uint64_t last_register; /* the highest address of any so far */
	uint32_t unaligned;	/* registers left out */
};

static void extend(struct range *extent, struct range part)
{
	*extent = range_size(*extent) ? (struct range){ min_u64(extent->start, part.start),
							max_u64(extent->end, part.end) }
				      : part;
}

static struct svd_scope enter(struct svd_file *file, const struct xml_element *part,
			      struct svd_scope scope)
{
	scope.bits = svd_number(file, part, SVD_SIZE, scope.bits);
	scope.reset = svd_number(file, part, SVD_RESET_VALUE, scope.reset);
	scope.reset_mask = svd_number(file, part, SVD_RESET_MASK, scope.reset_mask);
	scope.access = svd_text(file, part, SVD_ACCESS, scope.access);
	if (scope.depth++ == MAX_NESTING)
		svd_fail(file, part, "clusters are nested over %d deep", MAX_NESTING);
	return scope;
}

static uint64_t bits_below(uint64_t count)
{
	return count < 64 ? (1ULL << count) - 1 : UINT64_MAX;
}

static void apply_to_bits(const char *property, const char *wanted, uint64_t bits, uint64_t *mask)
{
	if (property)
		*mask = strcmp(property, wanted) == 0 ? *mask | bits : *mask & ~bits;
}

/* A field's properties replace those of its register. */
static void read_behaviour(struct svd_file *file, const struct xml_element *part, uint64_t bits,
			   struct svd_register *reg)
{
	apply_to_bits(svd_text(file, part, SVD_ACCESS, NULL), "read-only", bits, &reg->read_only);
	apply_to_bits(svd_text(file, part, SVD_MODIFIED_WRITE_VALUES, NULL), "oneToClear", bits,
		      &reg->write_one_clears);
	apply_to_bits(svd_text(file, part, SVD_READ_ACTION, NULL), "clear", bits,
		      &reg->read_clears);
}

/* A field's bits are given in one of three ways. Those of its own element come before a base's. */
static struct range field_bits(struct svd_file *file, const struct xml_element *field)
{
	const char *text = svd_text(file, field, SVD_BIT_RANGE, NULL);
	char *end;
	uint64_t low, high;

	if (xml_child(field, SVD_BIT_OFFSET) || (!text && !svd_property(file, field, SVD_LSB)))
		return range_at(svd_address(file, field, SVD_BIT_OFFSET),
				(uint32_t)svd_number(file, field, SVD_BIT_WIDTH, 1));
	if (!text || (xml_child(field, SVD_LSB) && !xml_child(field, SVD_BIT_RANGE)))
		return (struct range){ svd_address(file, field, SVD_LSB),
				       svd_address(file, field, SVD_MSB) + 1 };
	high = (uint32_t)strtoul(text + 1, &end, 10);
	low = *end == ':' ? (uint32_t)strtoul(end + 1, &end, 10) : high;
	if (text[0] != '[' || *end != ']')
		svd_fail(file, field, "<bitRange> must be like [7:4], not \"%.80s\"", text);
	return (struct range){ low, high + 1 };
}

static char *put_bit(char *to, char before, uint64_t bit)
{
	*to++ = before;
	if (bit >= 10)
		*to++ = (char)('0' + bit / 10);
	*to++ = (char)('0' + bit % 10);
	return to;
}

/* Writes " NAME[7:4]" or " NAME[3]", and returns its end. Large files make snprintf too slow. */
static char *put_field(char *to, const char *name, uint64_t low, uint64_t high)
{
	*to++ = ' ';
	to = put_bit(stpcpy(to, name), '[', high);
	return stpcpy(low < high ? put_bit(to, ':', low) : to, "]");
}

/* Vendors' files have fields that lie outside their register; those are left out. */
static void read_fields(struct svd_file *file, const struct xml_element *part,
			struct svd_register *reg)
{
	const struct xml_element *fields = svd_property(file, part, SVD_FIELDS);
	char text[MAX_FIELD_TEXT];
	size_t length = 0;

	for (const struct xml_element *field = fields ? fields->first_child : NULL;
	     field && svd_step(file, field); field = field->next) {
		for (uint32_t i = 0;
		     field->tag == SVD_FIELD && i < svd_count(file, field) && svd_step(file, field);
		     i++) {
			const struct range bits = field_bits(file, field);
			const uint64_t shift = svd_displacement(file, field, i);
			const uint64_t low = bits.start + shift, end = bits.end + shift;

			if (low >= end || end > 8ULL * reg->bytes)
				continue;
			read_behaviour(file, field, bits_below(end) & ~bits_below(low), reg);
			if (reg->bytes > WIDTH_32 ||
			    length + 2 * sizeof(struct svd_name) > sizeof(text))
				continue;
			length = (size_t)(put_field(text + length, svd_name(file, field, i).text,
						    low, end - 1) -
					  text);
		}
	}
	if (length && !(reg->fields = arena_text(&file->elements, text + 1, length - 1)))
		svd_fail(file, part, "out of memory");
}

static void keep_register(struct svd_reader *reader, const struct xml_element *part,
			  struct svd_register reg)
{
	reg.order = (uint32_t)reader->registers.count;
	reader->last_register = max_u64(reader->last_register, reg.address);
	if (reg.address % reg.bytes)
		reader->unaligned++;
	else if (reg.order == MAX_BANK_REGISTERS)
		svd_fail(&reader->file, part, "the file has more than %d registers",
			 MAX_BANK_REGISTERS);
	else if (!vector_push(&reader->registers, reg))
		svd_fail(&reader->file, part, "out of memory");
}

/* A word of a 64-bit register, of which the high one comes first. */
static struct svd_register half_of(struct svd_register reg, bool is_high)
{
	const struct svd_name whole = reg.name;
	const int shift = is_high ? 32 : 0;

	snprintf(reg.name.text, sizeof(reg.name.text), "%.60s_%s", whole.text,
		 is_high ? "HI" : "LO");
	reg.address += is_high ? 0 : WIDTH_32;
	reg.bytes = WIDTH_32;
	reg.reset >>= shift;
	reg.read_only >>= shift;
	reg.write_one_clears >>= shift;
	reg.read_clears >>= shift;
	return reg;
}

static void read_register(struct svd_reader *reader, const struct xml_element *part,
			  const struct svd_scope *scope)
{
	struct svd_register reg = {
		.name = scope->prefix,
		.address = scope->address,
		.bytes = scope->bits > 32   ? 8
			 : scope->bits > 16 ? 4
			 : scope->bits > 8  ? 2
					    : 1,
		.line = part->line,
		.reset = scope->reset & scope->reset_mask,
		.read_only = strcmp(scope->access, "read-only") == 0 ? UINT64_MAX : 0,
		.is_write_only = strcmp(scope->access, "write-only") == 0,
	};

	read_behaviour(&reader->file, part, UINT64_MAX, &reg);
	read_fields(&reader->file, part, &reg);
	extend(&reader->extent, range_at(reg.address, reg.bytes));
	if (reg.bytes > WIDTH_32)
		keep_register(reader, part, half_of(reg, true));
	keep_register(reader, part, reg.bytes > WIDTH_32 ? half_of(reg, false) : reg);
}

/* Whether a part between `derived` and its ancestor `base` has a member of the same name. */
static bool is_overridden(struct svd_file *file, const struct xml_element *member,
			  const struct xml_element *derived, const struct xml_element *base)
{
	const char *name = svd_text(file, member, SVD_NAME, "");

	while (derived != base && !svd_member(file, derived, name, strlen(name)))
		derived = svd_base(file, derived);
	return derived != base;
}

/* What does not fit is cut off. */
static void append_name(struct svd_name *prefix, const char *name)
{
	const size_t length = strlen(prefix->text);

	snprintf(prefix->text + length, sizeof(prefix->text) - length, "_%.62s", name);
}

static void read_members(struct svd_reader *reader, const struct xml_element *part,
			 const struct svd_scope *scope);

/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds the depth */
static void read_member(struct svd_reader *reader, const struct xml_element *member,
			const struct svd_scope *outer)
{
	struct svd_file *file = &reader->file;

	for (uint32_t i = 0; i < svd_count(file, member) && svd_step(file, member); i++) {
		struct svd_scope scope = enter(file, member, *outer);
		const struct svd_name name = svd_name(file, member, i);

		scope.address += svd_address(file, member, SVD_ADDRESS_OFFSET) +
				 svd_displacement(file, member, i);
		if (outer->prefix.text[0])
			append_name(&scope.prefix, name.text);
		else
			scope.prefix = name;
		if (member->tag == SVD_CLUSTER)
			read_members(reader, member, &scope);
		else
			read_register(reader, member, &scope);
	}
}

/* Reads the registers and clusters of a peripheral or a cluster, and those of its bases. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds the depth */
static void read_members(struct svd_reader *reader, const struct xml_element *part,
			 const struct svd_scope *scope)
{
	struct svd_file *file = &reader->file;

	for (const struct xml_element *base = part; base && svd_step(file, base);
	     base = svd_base(file, base)) {
		const struct xml_element *list =
			base->tag == SVD_CLUSTER ? base : xml_child(base, SVD_REGISTERS);

		for (const struct xml_element *at = list ? list->first_child : NULL;
		     at && svd_step(file, at); at = at->next)
			if ((at->tag == SVD_REGISTER || at->tag == SVD_CLUSTER) &&
			    !is_overridden(file, at, part, base))
				read_member(reader, at, scope);
	}
}

/*
 * Peripherals that share their addresses get one bank, with the name of the first. Some vendors
 * give an address block a size that runs past the last address.
 */
static void keep_bank(struct svd_reader *reader, const struct xml_element *part,
		      struct svd_name name)
{
	if (reader->extent.start > UINT32_MAX || reader->last_register > UINT32_MAX)
		svd_fail(&reader->file, part, "%s runs past address 0xffffffff", name.text);
	reader->extent.end = min_u64(reader->extent.end, 1ULL << 32);
	for (struct svd_bank *bank = reader->banks.items; bank < vector_end(&reader->banks);
	     bank++) {
		if (bank->extent.start == reader->extent.start) {
			extend(&bank->extent, reader->extent);
			return;
		}
	}
	if (reader->banks.count == BUS_MAX_REGIONS)
		svd_fail(&reader->file, part, "the file has more than %d peripherals",
			 BUS_MAX_REGIONS);
	else if (!vector_push(&reader->banks,
			      (struct svd_bank){ name, reader->extent, part->line }))
		svd_fail(&reader->file, part, "out of memory");
}

static void read_peripheral(struct svd_reader *reader, const struct xml_element *part,
			    struct svd_scope scope, uint32_t index)
{
	struct svd_file *file = &reader->file;

	scope = enter(file, part, scope);
	scope.address =
		svd_address(file, part, SVD_BASE_ADDRESS) + svd_displacement(file, part, index);
	reader->extent = (struct range){ 0 };
	for (const struct xml_element *at = svd_property(file, part, SVD_ADDRESS_BLOCK);
	     at && svd_step(file, at); at = at->next)
		if (at->tag == SVD_ADDRESS_BLOCK && svd_number(file, at, SVD_SIZE, 0))
			extend(&reader->extent,
			       range_at(scope.address +
						(uint32_t)svd_number(file, at, SVD_OFFSET, 0),
					svd_address(file, at, SVD_SIZE)));
	read_members(reader, part, &scope);
	if (range_size(reader->extent))
		keep_bank(reader, part, svd_name(file, part, index));
}

/* By address; of those that overlap, the widest comes first, and then the earliest in the file. */
static int compare_registers(const void *a, const void *b)
{
	const struct svd_register *left = a, *right = b;

	if (left->address != right->address)
		return left->address < right->address ? -1 : 1;
	if (left->bytes != right->bytes)
		return left->bytes > right->bytes ? -1 : 1;
	return left->order < right->order ? -1 : left->order > right->order;
}

/* Two views of one register: a bit is writable if it is so in either. */
static void add_view(struct svd_register *reg, const struct svd_register *view)
{
	const struct svd_name first = reg->name;

	if (reg->read_only == UINT64_MAX && view->is_write_only)
		snprintf(reg->name.text, sizeof(reg->name.text), "%.31s/%.31s", first.text,
			 view->name.text);
	reg->read_only &= view->read_only;
}

static void import_mask(struct importer *importer, const char *key, uint64_t mask, uint32_t bytes)
{
	if (mask & width_mask(bytes))
		import_number(importer, key, mask & width_mask(bytes));
}

static void import_register(struct importer *importer, const struct svd_register *reg)
{
	import_locate(importer, ":%" PRIu32, reg->line);
	import_section(importer, "register");
	import_name(importer, reg->name.text);
	import_number(importer, "address", reg->address);
	if (reg->bytes != WIDTH_32)
		import_number(importer, "width", reg->bytes);
	import_mask(importer, "reset", reg->reset, reg->bytes);
	import_mask(importer, "read_only", reg->read_only, reg->bytes);
	import_mask(importer, "write_one_clears", reg->write_one_clears, reg->bytes);
	import_mask(importer, "read_clears", reg->read_clears, reg->bytes);
	if (reg->fields)
		import_value(importer, "fields", reg->fields);
}

/* The bits in each word of a LiteX board's CSRs, which are the same throughout a SoC; or 32. */
static uint32_t board_csr_width(const struct config *config)
{
	uint32_t width = 32;

	for (const struct section *bank = config_section(config, "registers"); bank;
	     bank = section_next_of_type(bank))
		width = (uint32_t)min_u64(width, section_u32(bank, "csr_width"));
	return width;
}

/* LiteX gives a narrow CSR its own size, but the address of the word whose low bits it is. */
static void widen_csr(struct svd_register *reg, uint32_t csr_width)
{
	if (csr_width < 32 && 8 * reg->bytes == csr_width && reg->address % WIDTH_32 == 0) {
		reg->bytes = WIDTH_32;
		reg->read_only |= UINT64_MAX << csr_width;
	}
}

static void import_all(struct svd_reader *reader)
{
	struct importer *importer = &reader->file.importer;
	struct svd_register *const end = vector_end(&reader->registers);
	const uint32_t csr_width = board_csr_width(importer->config);

	for (const struct svd_bank *bank = reader->banks.items; bank < vector_end(&reader->banks);
	     bank++) {
		import_locate(importer, ":%" PRIu32, bank->line);
		import_bank(importer, bank->name.text, bank->extent.start,
			    range_size(bank->extent));
		if (csr_width < 32)
			import_number(importer, "csr_width", csr_width);
	}
	vector_sort(&reader->registers, compare_registers);
	for (struct svd_register *reg = reader->registers.items, *next = reg; reg < end;
	     reg = next) {
		while (++next < end && next->address < reg->address + reg->bytes)
			if (next->bytes == reg->bytes)
				add_view(reg, next);
		widen_csr(reg, csr_width);
		import_register(importer, reg);
	}
}

bool svd_import(struct config *config, const char *path, struct error *err)
{
	struct svd_reader reader = { 0 };
	struct svd_file *file = &reader.file;
	struct svd_scope scope = { .bits = 32, .reset_mask = UINT64_MAX, .access = "read-write" };

	svd_open(file, config, path, err);
	if (!file->importer.failed) {
		scope = enter(file, file->device, scope);
		if (svd_number(file, file->device, SVD_ADDRESS_UNIT_BITS, 8) != 8)
			report_warning(&config->reporter,
				       "%s: <addressUnitBits> is not 8, but the addresses are "
				       "taken for bytes",
				       path);
		for (const struct xml_element *at =
			     xml_child(file->device, SVD_PERIPHERALS)->first_child;
		     at; at = at->next)
			for (uint32_t i = 0; at->tag == SVD_PERIPHERAL && i < svd_count(file, at) &&
					     svd_step(file, at);
			     i++)
				read_peripheral(&reader, at, scope, i);
		import_all(&reader);
	}
	if (reader.unaligned && !file->importer.failed)
		report_warning(&config->reporter,
			       "%s: %" PRIu32 " registers are not aligned to their size, so they "
			       "have no name and no reset value",
			       path, reader.unaligned);
	vector_free(&reader.registers);
	vector_free(&reader.banks);
	svd_close(file);
	return !file->importer.failed;
}
