/* See arch/openrisc/include/asm/pgtable.h. */
#include "tools/guest/os/linux/linux.h"

enum { DIRECTORY_ENTRY_SPAN = 1 << 24, ENTRY_PRESENT = 1 };

static uint32_t physical_word(const struct os_guest *guest, uint32_t address)
{
	const uint8_t *bytes = guest->locate_physical(guest->self, address, 4);

	return bytes ? load_be32(bytes) : 0;
}

static uint32_t page_of(uint32_t entry)
{
	return entry - entry % LINUX_PAGE_BYTES;
}

bool linux_walk_page_table(const struct os_guest *guest, uint32_t directory, uint32_t address,
			   uint32_t *physical)
{
	uint32_t table, entry;

	if (directory < LINUX_BASE)
		return false;
	table = page_of(
		physical_word(guest, directory - LINUX_BASE + address / DIRECTORY_ENTRY_SPAN * 4));
	if (!table)
		return false;
	entry = physical_word(guest, table + address % DIRECTORY_ENTRY_SPAN / LINUX_PAGE_BYTES * 4);
	*physical = page_of(entry) + address % LINUX_PAGE_BYTES;
	return entry & ENTRY_PRESENT;
}

bool linux_translate(const struct os_guest *guest, struct image *image, uint32_t address,
		     uint32_t *physical)
{
	const struct symbol *current = image_symbol_named(image, "current_pgd"), *kernel;

	if (!current || current->address < LINUX_BASE)
		return false;
	if (linux_walk_page_table(guest, physical_word(guest, current->address - LINUX_BASE),
				  address, physical))
		return true;
	kernel = image_symbol_named(image, "swapper_pg_dir");
	return kernel && linux_walk_page_table(guest, kernel->address, address, physical);
}
