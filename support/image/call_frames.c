/* libdw splits .eh_frame and .debug_frame into entries, but cannot run them for OpenRISC. */
#include "support/image/call_frames.h"

#include "support/base/bits.h"
#include "support/base/bytes.h"
#include "support/image/internal.h"

enum { MAX_REMEMBERED = 8, SHORT_OPERAND = 0x3f };

/* A frame description entry (FDE), with its common information entry (CIE). */
struct frame_description {
	uint32_t start, size;
	Dwarf_CIE common;
	struct cursor program;
};

struct frame_section {
	const unsigned char *identity;
	Elf_Data *data;
	uint32_t address;
	bool is_eh_frame;
};

static uint32_t take_fixed(struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor_take(cursor, size);

	return !bytes ? 0 : size == 4 ? load_be32(bytes) : size == 2 ? load_be16(bytes) : *bytes;
}

static uint32_t take_unsigned(struct cursor *cursor)
{
	return (uint32_t)cursor_number(cursor);
}

static uint32_t take_signed(struct cursor *cursor)
{
	size_t before = cursor->left;
	uint32_t value = take_unsigned(cursor);
	size_t bits = 7 * (before - cursor->left);

	return bits && bits < 32 ? sign_extend(value, (uint32_t)bits) : value;
}

/* How the CIE's FDEs encode addresses. Assumes 4-byte pointers, which are all that GCC writes. */
static uint32_t pointer_encoding(const Dwarf_CIE *common)
{
	struct cursor data = { common->augmentation_data, common->augmentation_data_size, false };

	for (const char *letter = common->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return take_fixed(&data, 1);
		if (*letter == 'L' || *letter == 'P')
			cursor_take(&data, *letter == 'L' ? 1 : 5);
	}
	return DW_EH_PE_absptr;
}

static void add_description(struct image *image, const struct frame_section *section,
			    const Dwarf_FDE *entry)
{
	struct frame_description item = { .program = { entry->start, entry->end - entry->start,
						       false } };
	Dwarf_CFI_Entry common;
	Dwarf_Off next;

	if (libdw.dwarf_next_cfi(section->identity, section->data, section->is_eh_frame,
				 entry->CIE_pointer, &next, &common) != 0 ||
	    !dwarf_cfi_cie_p(&common))
		return;
	item.common = common.cie;
	item.start = take_fixed(&item.program, 4);
	item.size = take_fixed(&item.program, 4);
	if ((pointer_encoding(&item.common) & 0x70) == DW_EH_PE_pcrel)
		item.start += section->address +
			      (uint32_t)(entry->start - (const uint8_t *)section->data->d_buf);
	if (item.common.augmentation[0] == 'z')
		cursor_counted(&item.program);
	/* The linker leaves the functions that it discards at address 0. */
	if (item.start && !item.program.failed)
		image_allocated(image, vector_push(&image->frames, item));
}

static void add_section(struct image *image, const struct frame_section *section)
{
	Dwarf_CFI_Entry entry;

	if (!section->data || !section->data->d_buf || !image_load_libdw(image))
		return;
	for (Dwarf_Off at = 0; libdw.dwarf_next_cfi(section->identity, section->data,
						    section->is_eh_frame, at, &at, &entry) == 0;)
		if (!dwarf_cfi_cie_p(&entry))
			add_description(image, section, &entry.fde);
}

static int by_start(const void *left, const void *right)
{
	const struct frame_description *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static void read_frames(struct image *image)
{
	const unsigned char *identity = (unsigned char *)elf_getident(image->elf, NULL);
	Elf_Scn *loaded = elf_file_section_named(image->elf, ".eh_frame");
	GElf_Shdr header;

	image->frames_read = true;
	if (gelf_getshdr(loaded, &header))
		add_section(image, &(struct frame_section){ identity, elf_getdata(loaded, NULL),
							    (uint32_t)header.sh_addr, true });
	add_section(image,
		    &(struct frame_section){ identity, image_dwarf_section(image, ".debug_frame"),
					     0, false });
	vector_sort(&image->frames, by_start);
}

struct cfi_interpreter {
	const Dwarf_CIE *common;
	struct cursor program;
	uint32_t location;
	struct frame_rules rules, initial, remembered[MAX_REMEMBERED];
	size_t remembered_count;
};

static void set_rule(struct cfi_interpreter *state, uint32_t target, struct register_rule rule)
{
	if (target < RULED_REGISTERS)
		state->rules.registers[target] = rule;
}

static uint32_t scaled(const struct cfi_interpreter *state, uint32_t offset)
{
	return offset * (uint32_t)state->common->data_alignment_factor;
}

static void change_register(struct cfi_interpreter *state, uint32_t operation, uint32_t target)
{
	struct cursor *program = &state->program;
	struct register_rule rule = { RULE_LOST, 0 };

	switch (operation) {
	case DW_CFA_offset_extended:
		rule = (struct register_rule){ RULE_AT_OFFSET,
					       scaled(state, take_unsigned(program)) };
		break;
	case DW_CFA_offset_extended_sf:
		rule = (struct register_rule){ RULE_AT_OFFSET,
					       scaled(state, take_signed(program)) };
		break;
	case DW_CFA_val_offset:
		rule = (struct register_rule){ RULE_IS_OFFSET,
					       scaled(state, take_unsigned(program)) };
		break;
	case DW_CFA_val_offset_sf:
		rule = (struct register_rule){ RULE_IS_OFFSET,
					       scaled(state, take_signed(program)) };
		break;
	case DW_CFA_register:
		rule = (struct register_rule){ RULE_IN_REGISTER,
					       cursor_at_most(program, RULED_REGISTERS - 1) };
		break;
	case DW_CFA_restore_extended:
		rule = state->initial.registers[target % RULED_REGISTERS];
		break;
	case DW_CFA_same_value:
		rule.kind = RULE_SAME;
		break;
	case DW_CFA_undefined:
		break;
	default:
		cursor_fail(program);
	}
	set_rule(state, target, rule);
}

static void advance(struct cfi_interpreter *state, uint32_t distance)
{
	state->location += distance * (uint32_t)state->common->code_alignment_factor;
}

static void run_long_operation(struct cfi_interpreter *state, uint32_t operation)
{
	struct cursor *program = &state->program;
	struct frame_rules *rules = &state->rules;

	switch (operation) {
	case DW_CFA_nop:
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(state, take_fixed(program, 1U << (operation - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_def_cfa:
		rules->cfa_register = take_unsigned(program);
		/* fall through */
	case DW_CFA_def_cfa_offset:
		rules->cfa_offset = take_unsigned(program);
		break;
	case DW_CFA_def_cfa_sf:
		rules->cfa_register = take_unsigned(program);
		/* fall through */
	case DW_CFA_def_cfa_offset_sf:
		rules->cfa_offset = scaled(state, take_signed(program));
		break;
	case DW_CFA_def_cfa_register:
		rules->cfa_register = take_unsigned(program);
		break;
	case DW_CFA_GNU_args_size:
		take_unsigned(program);
		break;
	case DW_CFA_remember_state:
		if (state->remembered_count == MAX_REMEMBERED)
			cursor_fail(program);
		else
			state->remembered[state->remembered_count++] = *rules;
		break;
	case DW_CFA_restore_state:
		if (state->remembered_count)
			*rules = state->remembered[--state->remembered_count];
		break;
	default:
		change_register(state, operation, take_unsigned(program));
	}
}

static bool run_up_to(struct cfi_interpreter *state, struct cursor program, uint32_t address)
{
	for (state->program = program; state->program.left && state->location <= address;) {
		uint32_t operation = take_fixed(&state->program, 1);
		uint32_t operand = operation & SHORT_OPERAND;

		if (operation - operand == DW_CFA_advance_loc)
			advance(state, operand);
		else if (operation - operand == DW_CFA_offset)
			change_register(state, DW_CFA_offset_extended, operand);
		else if (operation - operand == DW_CFA_restore)
			change_register(state, DW_CFA_restore_extended, operand);
		else
			run_long_operation(state, operation);
	}
	return !state->program.failed;
}

static int locate(const void *key, const void *element)
{
	uint32_t address = *(const uint32_t *)key;
	const struct frame_description *item = element;

	return address < item->start ? -1 : address - item->start >= item->size;
}

bool image_frame_rules(struct image *image, uint32_t address, struct frame_rules *rules)
{
	const struct frame_description *item;
	struct cfi_interpreter state = { .rules.cfa_register = RULED_REGISTERS };
	struct cursor opening = { 0 };

	if (image->elf && !image->frames_read)
		read_frames(image);
	item = vector_search(&image->frames, &address, locate);
	if (!item || image_is_overlaid(image, address))
		return false;
	state.common = &item->common;
	state.location = item->start;
	state.rules.return_register = (uint32_t)item->common.return_address_register;
	opening.at = item->common.initial_instructions;
	opening.left = item->common.initial_instructions_end - opening.at;
	if (!run_up_to(&state, opening, address))
		return false;
	state.initial = state.rules;
	if (!run_up_to(&state, item->program, address))
		return false;
	*rules = state.rules;
	return rules->cfa_register < RULED_REGISTERS && rules->return_register < RULED_REGISTERS;
}
