#include "tools/guest/os/os.h"

#include "cpu/isa/spr.h"

#define OS_TYPE(name) extern const struct os_type name##_os_type;
#include "tools/guest/os/os_types.def"
#undef OS_TYPE

static const struct os_type *const os_types[] = {
#define OS_TYPE(name) &name##_os_type,
#include "tools/guest/os/os_types.def"
#undef OS_TYPE
	NULL
};

uint32_t os_core(const struct os_guest *guest)
{
	return guest->spr(guest->self, SPR_COREID) % MAX_CORES;
}

bool os_read_word(const struct os_guest *guest, uint32_t address, uint32_t *word)
{
	const uint8_t *bytes = guest->locate(guest->self, address, 4);

	*word = bytes ? load_be32(bytes) : 0;
	return bytes != NULL;
}

void os_read_text(const struct os_guest *guest, uint32_t address, char *text, size_t room)
{
	const uint8_t *whole = guest->locate(guest->self, address, (uint32_t)room - 1);
	size_t length = 0;

	while (length + 1 < room) {
		const uint8_t *byte =
			whole ? whole + length : guest->locate(guest->self, address + length, 1);

		if (!byte || !*byte)
			break;
		text[length++] = (char)*byte;
	}
	text[length] = '\0';
}

bool os_open(const struct os_setup *setup, struct os **os, struct error *err)
{
	*os = NULL;
	if (!section_is_enabled(config_section(setup->config, "os")))
		return true;
	for (const struct os_type *const *type = os_types; *type && !*os; type++)
		if (!(*type)->open(setup, os, err))
			return false;
	return true;
}

void os_close(struct os *os)
{
	if (os)
		os->type->close(os);
}
