#include "support/image/signatures.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "support/image/open_dwarf.h"

static bool follow_type(Dwarf_Die *entry, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(entry, DW_AT_type, &attribute), type) != NULL;
}

static bool speaks_of_size(const char *name)
{
	return name &&
	       (strcasestr(name, "size") || strcasestr(name, "bytes") || strcasestr(name, "len") ||
		strcmp(name, "sz") == 0 || strcmp(name, "n") == 0);
}

static enum value_class classify(Dwarf_Die *entry)
{
	Dwarf_Die declared;
	Dwarf_Die type;

	if (!follow_type(entry, &declared) || dwarf_peel_type(&declared, &type) != 0)
		return CLASS_NOTHING;
	if (dwarf_tag(&type) == DW_TAG_pointer_type)
		return dwarf_hasattr(&type, DW_AT_type) ? CLASS_OTHER_POINTER : CLASS_VOID_POINTER;
	if (dwarf_tag(&type) == DW_TAG_base_type &&
	    (speaks_of_size(dwarf_diename(entry)) || speaks_of_size(dwarf_diename(&declared))))
		return CLASS_SIZE;
	return CLASS_OTHER;
}

/* The copy of an inlined function has an abstract origin, and so has a clone with other arguments.
 */
static void read_function(Dwarf_Die *function, struct bytes *signatures)
{
	struct signature signature = { 0 };
	Dwarf_Addr address;
	Dwarf_Die entry;

	if (dwarf_lowpc(function, &address) != 0 || !address ||
	    dwarf_hasattr(function, DW_AT_abstract_origin))
		return;
	signature.address = (uint32_t)address;
	signature.result = classify(function);
	for (int end = dwarf_child(function, &entry);
	     !end && dwarf_tag(&entry) == DW_TAG_formal_parameter;
	     end = dwarf_siblingof(&entry, &entry)) {
		if (signature.parameter_count == SIGNATURE_PARAMETERS)
			return;
		signature.parameters[signature.parameter_count++] = classify(&entry);
	}
	bytes_append(signatures, &signature, sizeof(signature));
}

void signatures_read(struct Elf *elf, struct bytes *signatures)
{
	Dwarf *dwarf = open_dwarf(elf);
	Dwarf_CU *cursor = NULL;
	Dwarf_Die unit;
	Dwarf_Die entry;

	signatures->failed |= !dwarf && errno == ENOMEM;
	while (dwarf && next_unit(dwarf, &cursor, &unit, &signatures->failed))
		for (int end = dwarf_child(&unit, &entry); !end;
		     end = dwarf_siblingof(&entry, &entry))
			if (dwarf_tag(&entry) == DW_TAG_subprogram)
				read_function(&entry, signatures);
	dwarf_end(dwarf);
}
