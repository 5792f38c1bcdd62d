#include "support/image/signatures.h"

#include "support/image/internal.h"

static bool follow_type(Dwarf_Die *entry, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return libdw.dwarf_formref_die(libdw.dwarf_attr(entry, DW_AT_type, &attribute), type) !=
	       NULL;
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

	if (!follow_type(entry, &declared) || libdw.dwarf_peel_type(&declared, &type) != 0)
		return CLASS_NOTHING;
	if (libdw.dwarf_tag(&type) == DW_TAG_pointer_type)
		return libdw.dwarf_hasattr(&type, DW_AT_type) ? CLASS_OTHER_POINTER
							      : CLASS_VOID_POINTER;
	if (libdw.dwarf_tag(&type) == DW_TAG_base_type &&
	    (speaks_of_size(libdw.dwarf_diename(entry)) ||
	     speaks_of_size(libdw.dwarf_diename(&declared))))
		return CLASS_SIZE;
	return CLASS_OTHER;
}

/* Skips a function with an abstract origin: it was inlined, or is a clone with other arguments. */
static void read_function(Dwarf_Die *function, struct signatures *signatures)
{
	struct signature signature = { 0 };
	Dwarf_Addr address;
	Dwarf_Die entry;

	if (libdw.dwarf_lowpc(function, &address) != 0 || !address ||
	    libdw.dwarf_hasattr(function, DW_AT_abstract_origin))
		return;
	signature.address = (uint32_t)address;
	signature.result = classify(function);
	FOR_CHILDREN(entry, function)
	{
		if (libdw.dwarf_tag(&entry) != DW_TAG_formal_parameter)
			break;
		if (signature.parameter_count == SIGNATURE_PARAMETERS)
			return;
		signature.parameters[signature.parameter_count++] = classify(&entry);
	}
	(void)vector_push(signatures, signature);
}

bool image_signatures(struct image *image, struct signatures *signatures)
{
	Dwarf_Die unit, entry;

	for (Dwarf_CU *cursor = NULL; image_next_entries(image, &cursor, &unit);) {
		FOR_CHILDREN(entry, &unit)
		{
			if (libdw.dwarf_tag(&entry) == DW_TAG_subprogram)
				read_function(&entry, signatures);
		}
	}
	return !image->short_of_memory && !vector_failed(signatures);
}
