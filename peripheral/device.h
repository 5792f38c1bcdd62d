/*
 * What all device models share. A model is one source file that defines a struct device_type, and
 * one row of device_types.def. It has no globals and makes no host calls: it reaches the host
 * through a channel. It does not tick either, but schedules events on the clock.
 */
#ifndef PERIPHERAL_DEVICE_H
#define PERIPHERAL_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mem/bus.h"
#include "peripheral/irq.h"
#include "support/base/bit_field.h"
#include "support/base/clock.h"
#include "support/base/core_kind.h"
#include "support/base/error.h"
#include "support/base/field.h"
#include "support/base/snapshot.h"
#include "support/config/config.h"
#include "support/host/channel/channel.h"
#include "support/host/disk.h"

/* The first rows of every device's table of keys. */
/* clang-format off */
#define DEVICE_KEYS_WITHOUT_IRQ \
	{ FLAG_KEY("enabled", 1) }, \
	{ NUMBER_KEY("baseaddr", 0, 0, UINT32_MAX) }
#define DEVICE_KEYS DEVICE_KEYS_WITHOUT_IRQ, { NUMBER_KEY("irq", 0, 0, 31) }
/* clang-format on */

struct device_register {
	const char *name;
	uint32_t offset;
	uint32_t initial, writable; /* the value after reset, and the bits that a write stores */
	const struct bit_field *fields; /* or NULL */
};

/* clang-format off */
/* A row for a register that is a word; `name` is a constant that gives its index. */
#define WORD_REGISTER(name, initial, writable, fields) \
	{ #name, 4 * (name), initial, writable, fields }
#define BIT_FIELDS(...) ((const struct bit_field[]){ __VA_ARGS__, { .name = NULL } })
/* clang-format on */

static inline void register_store(uint32_t *word, const struct device_register *entry,
				  uint32_t value)
{
	*word = (*word & ~entry->writable) | (value & entry->writable);
}

struct device_property {
	const char *name; /* NULL ends a list */
	uint32_t value;
};

/* Adds properties to a device's node in the generated device tree. */
struct node_writer {
	void (*number)(struct node_writer *writer, const char *name, uint32_t value);
	void (*flag)(struct node_writer *writer, const char *name);
	void (*texts)(struct node_writer *writer, const char *name, const char *const *texts);
	/* Gives the node a phandle, by which others can name it, and returns that. */
	uint32_t (*new_handle)(struct node_writer *writer);
	/* Ends the node, and begins one beside it that gets the properties that follow. */
	void (*next_node)(struct node_writer *writer, const char *name);
};

/* A node of a device tree that is being imported, and the device's section that it becomes. */
struct node_reader {
	bool (*has)(const struct node_reader *node, const char *property);
	uint32_t (*number)(const struct node_reader *node, const char *property,
			   uint32_t otherwise);
	bool (*is)(const struct node_reader *node, const char *compatible);
	/* A property of the node of this `compatible` whose `regmap` is this one; or UINT32_MAX. */
	uint32_t (*user_number)(const struct node_reader *node, const char *compatible,
				const char *property);
	/* One entry of `reg`, in the processor's addresses. False if there is no such entry. */
	bool (*window)(const struct node_reader *node, uint32_t index, struct range *window);
	void (*set)(struct node_reader *node, const char *key, uint64_t value);
	/* Adds a memory that belongs to the device. No `set` may follow. */
	void (*add_memory)(struct node_reader *node, const char *name, struct range range);
};

/*
 * A device's node in the generated device tree, NAME@ADDRESS. Every node gets `reg`, and
 * `interrupts` if the device has a line. Every member after `compatible` may be left out.
 */
struct device_node {
	const char *name; /* NULL if the device has no node */
	const char *const *compatible;
	const char *const *(*compatible_of)(const void *self); /* replaces `compatible` */
	const char *const *flags; /* properties with no value, such as "big-endian" */
	const struct device_property *numbers;
	bool has_clock;					 /* gets the board's clock-frequency */
	struct range (*second_window)(const void *self); /* follows the device's own in `reg` */
	/* Adds the properties that depend on the device's keys. */
	void (*write)(const void *self, struct node_writer *writer);

	/* An imported node gets this model if it has a `compatible` or one of these. */
	const char *const *also_matches;
	bool (*recognises)(const struct node_reader *node); /* or if this says so */
	/* Sets the keys, other than baseaddr and irq, that follow from an imported node. */
	void (*read)(struct node_reader *node);
};

/* What a device is to the rest of the simulator, which never asks for a device's type. */
enum device_role {
	/* The channel carries the guest's text: for scripts, the library and Linux's console. */
	DEVICE_CONSOLE = 1,
	/* Input from its channel can reach memory, by DMA, without any interrupt. */
	DEVICE_NETWORK = 2,
	/* The device takes the keys that are typed into a display's window: see `offer_key`. */
	DEVICE_KEYBOARD = 4,
	/* The inputs are pins, such as buttons, for which a healthy guest may wait for ever. */
	DEVICE_PINS = 8,
	/* The registers and their state belong to the program that embeds the simulator. */
	DEVICE_EXTERNAL = 16,
	/* The memory that it reaches by DMA is its own, and has a port beside the bus. */
	DEVICE_OWN_BUFFER = 1 << 10,
	/* The device calls device_reboot or device_power_off. */
	DEVICE_REBOOTS = 32,
};

/* `self` is the model's own structure, which begins with a struct device. */
struct device_type {
	struct section_type section;
	uint32_t roles;				 /* enum device_role */
	size_t size;				 /* of the model's structure */
	uint32_t span;				 /* bytes on the bus */
	uint32_t widths;			 /* enum width */
	const struct device_register *registers; /* ends with one that has no name */

	struct device_node node;

	/* Unless set, a device with no baseaddr is left out if there is memory at 0. */
	bool needs_baseaddr;
	bool is_coherent; /* the processor's caches see what it writes by DMA */
	/* Whether the keys give the device no size, so that it is left out. May be NULL. */
	bool (*is_empty)(const struct section *section);
	/*
	 * Changes the region that `span` and `widths` give, before it is attached, and the device's
	 * `registers` if they depend on its keys. May be NULL.
	 */
	bool (*describe)(void *self, struct region *region, struct error *err);
	/* For a device that is a memory: fills it, before the program is loaded. May be NULL. */
	bool (*load)(void *self, struct error *err);
	/* Frees what the model has allocated, even if `open` failed or never ran. May be NULL. */
	void (*close)(void *self);

	/* Reads the keys, opens the channel and resets the zeroed model. May be NULL. */
	bool (*open)(void *self, const struct section *section, struct error *err);
	uint32_t (*read)(void *self, uint32_t offset, enum width width);
	void (*write)(void *self, uint32_t offset, enum width width, uint32_t value);
	/* What `read` would return, without its side effects. NULL if `read` has none. */
	uint32_t (*peek)(const void *self, uint32_t offset, enum width width);
	/* Names the register that a bank bit has put at this offset, if any. May be NULL. */
	const char *(*banked_name)(const void *self, uint32_t offset);
	/* For a device whose registers differ in width. May be NULL. */
	enum width (*register_width)(const void *self, const struct device_register *entry);

	/* All of the model's state, and a function to call after a restore (or NULL). */
	const struct field *saved;
	void (*restored)(void *self);
	/* More state, which a reboot leaves alone, such as the time of day. May be NULL. */
	const struct field *retained;
	/* Saves or loads state whose size varies, after `saved`. May be NULL. */
	void (*snapshot)(void *self, struct snapshot *snapshot);
	/* A hash of that state, unless a member of `saved` changes with it. May be NULL. */
	uint64_t (*digest)(const void *self);

	/* The run is over: sends at once what is still queued. */
	void (*drain)(void *self);

	/* For a device with a channel that is no service: more input may have come. */
	void (*take_input)(void *self);
	/* For a device with a channel: whether input would now raise its interrupt line. */
	bool (*interrupts_on_input)(const void *self);
	/* The bits of a register that input can change. NULL if it may change any. */
	uint32_t (*input_bits)(const void *self, uint32_t offset);
	/* For DEVICE_KEYBOARD: queues one byte of a scan code. False if the queue is full. */
	bool (*offer_key)(void *self, uint8_t code);
};

/* Every kind of device, then NULL. */
extern const struct device_type *const device_types[];

/* The type that a section of this name configures, or NULL. */
const struct device_type *device_type_named(const char *section);

/* A mistake of the guest's, which --check reports. */
struct misuse {
	enum {
		MISUSE_DIVISOR,
		MISUSE_BAUD_RATE,
		MISUSE_OVERRUN,
		MISUSE_OTHER,
		/* No mistake: marks where the divisor was set, for a later report. */
		MISUSE_NONE_YET,
	} kind;
	const char *register_name; /* or NULL */
	const char *what;
};

/* An access by the guest to a DEVICE_EXTERNAL. */
struct external_access {
	const char *name; /* of the device */
	uint32_t address, offset;
	enum width width;
	bool is_write;
	uint32_t value;
};

struct external_server {
	/* Sets `value` for a read. False on failure. If NULL, reads give 0 and writes are lost. */
	bool (*serve)(void *self, struct external_access *access);
	void *self;
};

/* The server of VAPI, or1ksim's verification API, by which test benches drive devices' pins. */
struct vapi_server {
	/*
	 * Gives a device `count` ids from `first` on, and sets `*channel` to a channel of packets
	 * (support/host/vapi/packet.h). `channel` is NULL for a device that ignores its client.
	 */
	bool (*add_device)(struct vapi_server *server, uint32_t first, uint32_t count,
			   const char *origin, struct channel **channel, struct error *err);
};

struct device;

/* What the devices of one board share. It must outlive them. */
struct device_wiring {
	struct bus *bus;
	struct clock *clock;
	struct disk_set *disks;
	struct file_set *files;
	uint64_t clock_period_ps;
	enum core_kind core; /* CORE_OR1KSIM: the guest's drivers were written for or1ksim */
	struct console console;
	struct reporter reporter;
	struct vapi_server *vapi; /* NULL unless section VAPI is enabled */
	struct irq_sink *pic;	  /* leads to every core's PIC */
	struct irq_sink *core_pics;
	uint32_t core_count;
	struct external_server external;
	/* NULL unless the run is checked; called with `self`. */
	void (*misused)(void *self, const struct device *device, const struct misuse *misuse);
	/* Likewise called with `self`. NULL where there is no processor. */
	void (*power_off)(void *self, uint32_t status);
	void (*reboot)(void *self);
	void *self;
	uint64_t reset_at; /* the cycle of the last reboot, or 0 */
};

struct device {
	const struct device_type *type;
	const struct device_wiring *wiring;
	const struct section *section;
	struct region *region;			 /* on the bus */
	const struct device_register *registers; /* the type's, unless the model replaces them */
	struct irq_line irq;			 /* unconnected if the type has no key "irq" */
	/* The line that host input would raise: `irq`, or that of a device which it feeds. */
	const struct irq_line *input_irq;
	bool has_warned;
	struct channel *channel; /* or NULL */
	struct device *next;	 /* the owner's list of devices */
};

static inline bool device_has_role(const struct device *device, enum device_role role)
{
	return device->type->roles & role;
}

static inline bool device_has_irq(const struct device *device)
{
	return device->irq.sink != NULL;
}

/* Whether the device must act as in or1ksim, where that differs from the hardware. */
static inline bool device_follows_or1ksim(const struct device *device)
{
	return device->wiring->core == CORE_OR1KSIM;
}

/* A guest that reads a status register this often, and does not act on it, is polling. */
enum { READS_OF_A_POLL = 8 };

/* Attaches a device to the bus, which is not open yet. Opens no host file or socket. */
struct device *device_create(const struct device_type *type, const struct section *section,
			     const struct device_wiring *wiring, struct error *err);
void device_destroy(struct device *device);

/* The register at this offset, or NULL. */
const struct device_register *device_find_register(const struct device *device, uint32_t offset);

enum width device_register_width(const struct device *device, const struct device_register *entry);

/* Saves or loads all of the model's own state. */
void device_snapshot(struct device *device, struct snapshot *snapshot);
/* The part of that which a reboot returns to its values at power-on. */
void device_snapshot_resettable(struct device *device, struct snapshot *snapshot);

/* Both take effect after the current instruction. Powering off ends the run with that status. */
void device_power_off(const struct device *device, uint32_t status);
void device_reboot(const struct device *device);

void device_set_irq(struct device *device, bool raised);
void device_wake_after(struct device *device, struct event *event, uint64_t cycles);

/*
 * The `fire` of an event that is due when a register that the guest has read changes by itself.
 * While it is scheduled, a loop that polls the register is neither skipped past it nor taken for a
 * hang.
 */
void device_register_changes(void *self);

/* The period, in cycles, of something that happens so many times a second; at least 1. */
uint64_t device_period(const struct device *device, uint32_t per_second);

/* DMA to and from memory, which is recorded. False, with nothing moved, unless all is memory. */
bool device_dma_read(const struct device *device, uint32_t address, void *to, size_t size);
bool device_dma_write(const struct device *device, uint32_t address, const void *from, size_t size);

/* What channel_open needs to open the channel that this key names. */
struct channel_context device_channel_context(const struct device *device, const char *key);

/* Makes the device's channel the one that its key "channel" names, or `otherwise`. */
bool device_open_channel(struct device *device, const char *otherwise, struct error *err);

/* Adds the device to the VAPI server, if there is one and the key vapi_id is not 0. */
bool device_open_vapi(const struct device *device, uint32_t id_count, struct channel **channel,
		      struct error *err);

/* Warns the user of a problem, such as bad input. Each device warns only once. */
void device_warn(struct device *device, const char *message);

/* device_warn for a mistake of the guest's, which under --check is a finding as well. */
void device_blame_guest(struct device *device, const char *message);

/* Reports to --check, with the formatted text as `what`. Does nothing in an unchecked run. */
void device_misuse(const struct device *device, struct misuse misuse, const char *format, ...)
	PRINTF_LIKE(3);

#endif
