/*
 * The rules that all parts of a CMSIS-SVD file share. A part is a peripheral, cluster, register or
 * field. It takes the properties that it lacks from the part that it is derivedFrom, its base, and
 * with <dim> it stands for an array of parts.
 */
#ifndef TOOLS_MACHINE_BOARD_SVD_ELEMENTS_H
#define TOOLS_MACHINE_BOARD_SVD_ELEMENTS_H

#include "support/base/intern.h"
#include "support/base/vector.h"
#include "tools/machine/board/importer.h"
#include "tools/machine/board/xml.h"

/* The elements that are read. */
/* clang-format off */
#define SVD_TAGS(X) \
	X(DEVICE, "device") X(PERIPHERALS, "peripherals") X(PERIPHERAL, "peripheral") \
	X(REGISTERS, "registers") X(CLUSTER, "cluster") X(REGISTER, "register") \
	X(FIELDS, "fields") X(FIELD, "field") X(NAME, "name") X(SIZE, "size") \
	X(RESET_VALUE, "resetValue") X(RESET_MASK, "resetMask") X(ACCESS, "access") \
	X(MODIFIED_WRITE_VALUES, "modifiedWriteValues") X(READ_ACTION, "readAction") \
	X(BIT_RANGE, "bitRange") X(BIT_OFFSET, "bitOffset") X(BIT_WIDTH, "bitWidth") \
	X(LSB, "lsb") X(MSB, "msb") X(ADDRESS_OFFSET, "addressOffset") \
	X(BASE_ADDRESS, "baseAddress") X(ADDRESS_BLOCK, "addressBlock") X(OFFSET, "offset") \
	X(ADDRESS_UNIT_BITS, "addressUnitBits") X(DIM, "dim") X(DIM_INCREMENT, "dimIncrement") \
	X(DIM_INDEX, "dimIndex")
/* clang-format on */

enum svd_tag {
#define ENUMERATOR(tag, text) SVD_##tag,
	SVD_TAGS(ENUMERATOR)
#undef ENUMERATOR
};

struct svd_file {
	struct importer importer;
	struct arena elements;
	const struct xml_element *device;
	struct intern_table scoped_names;	  /* a part's enclosing part, then its name */
	VECTOR(const struct xml_element *) parts; /* by the number of their scoped name */
	uint64_t steps;				  /* bounds the work that arrays can ask for */
};

struct svd_name {
	char text[64];
};

/* Failures are kept in the importer. Call svd_close in any case. */
void svd_open(struct svd_file *file, struct config *config, const char *path, struct error *err);
void svd_close(struct svd_file *file);

void svd_fail(struct svd_file *file, const struct xml_element *element, const char *format, ...)
	PRINTF_LIKE(3);

/* Counts a piece of work. False after any failure, or once the file has asked for too much. */
bool svd_step(struct svd_file *file, const struct xml_element *element);

/* The part's base, or NULL. */
const struct xml_element *svd_base(struct svd_file *file, const struct xml_element *part);

/* The part of this name directly within another, or NULL. */
const struct xml_element *svd_member(const struct svd_file *file, const struct xml_element *scope,
				     const char *name, size_t length);

/* A property of the part or its bases: its element or NULL, its text, or its number. */
const struct xml_element *svd_property(struct svd_file *file, const struct xml_element *part,
				       enum svd_tag tag);
const char *svd_text(struct svd_file *file, const struct xml_element *part, enum svd_tag tag,
		     const char *otherwise);
uint64_t svd_number(struct svd_file *file, const struct xml_element *part, enum svd_tag tag,
		    uint64_t otherwise);

/* As svd_number, for an address or a size that the part must have. */
uint64_t svd_address(struct svd_file *file, const struct xml_element *part, enum svd_tag tag);

/* How many parts the element stands for, how far the one at `index` is moved, and its name. */
uint32_t svd_count(struct svd_file *file, const struct xml_element *part);
uint64_t svd_displacement(struct svd_file *file, const struct xml_element *part, uint32_t index);
struct svd_name svd_name(struct svd_file *file, const struct xml_element *part, uint32_t index);

#endif
