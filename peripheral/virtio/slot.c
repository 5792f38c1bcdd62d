#include "peripheral/virtio/slot.h"

#include "peripheral/virtio/virtio.h"
#include "support/config/edit.h"

static bool slot_open(void *self, const struct section *section, struct error *err)
{
	(void)section;
	(void)err;
	virtio_open(self, NULL);
	return true;
}

const struct device_type virtio_slot_type = {
	VIRTIO_DEVICE,
	.section = { .name = "virtio_slot", .repetition = SECTION_ADDS, .keys = KEYS(DEVICE_KEYS) },
	.size = sizeof(struct virtio),
	.open = slot_open,
};

/* `device` is NULL for one that any slot suits. */
static struct section *find_slot(const struct config *config, const struct section *device)
{
	struct section *found = NULL;

	for (struct section *slot = config_section(config, virtio_slot_type.section.name); slot;
	     slot = section_next_of_type(slot))
		if (section_is_enabled(slot) &&
		    (!device || section_u32(slot, "baseaddr") == section_u32(device, "baseaddr")))
			found = slot;
	return found;
}

struct section *virtio_empty_slot(const struct config *config)
{
	return find_slot(config, NULL);
}

static bool assign(struct config *config, struct section *section, const char *key,
		   const char *value, struct error *err)
{
	return section_assign(config, section, type_find_key(section->type, key), value,
			      section->origin, err);
}

static bool take_slot(struct config *config, struct section *device, struct error *err)
{
	const bool is_placed = section_sets(device, "baseaddr");
	struct section *slot = find_slot(config, is_placed ? device : NULL);

	if (!slot)
		return is_placed ||
		       fail(err,
			    "%s: the board has no empty virtio slot for a %s; use --board=virt, or "
			    "give it a baseaddr and an irq",
			    device->origin, device->type->name);
	for (const char *const *key = NAMES("baseaddr", "irq"); *key; key++)
		if (!section_sets(device, *key) &&
		    !assign(config, device, *key, section_text(slot, *key, "0"), err))
			return false;
	return assign(config, slot, "enabled", "0", err);
}

static bool take_slots(struct config *config, bool of_placed, struct error *err)
{
	for (struct section *section = config->first; section; section = section->next) {
		const struct device_type *type = device_type_named(section->type->name);

		if (type && type != &virtio_slot_type && type->registers == virtio_registers &&
		    section_is_enabled(section) && section_sets(section, "baseaddr") == of_placed &&
		    !take_slot(config, section, err))
			return false;
	}
	return true;
}

bool virtio_fill_slots(struct config *config, struct error *err)
{
	return take_slots(config, true, err) && take_slots(config, false, err);
}
