#include "tools/machine/snapshot/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "support/base/digest.h"
#include "support/trace/frame.h"
#include "tools/machine/hierarchy.h"

enum { START_BYTES = MAGIC_BYTES + 4, MAX_IDENTITY_BYTES = 1 << 20, LONGEST_LINE = 160 };

static const char program_line[] = "program = ";
static const char digest_line[] = "digest of disk ";
static const char read_only_mark[] = ", read-only";
static const char core_line[] = "cpu.core = ";

static PRINTF_LIKE(2) void add_line(struct bytes *to, const char *format, ...)
{
	char line[LONGEST_LINE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	bytes_append(to, line, strlen(line));
	bytes_append(to, "\n", 1);
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names != NULL;
}

static bool is_hardware(const struct machine *machine, const struct section *section)
{
	for (const struct device *device = machine->devices;
	     device && device_type_named(section->type->name); device = device->next)
		if (device->section == section)
			return true;
	return section_is_enabled(section) &&
	       is_among(section->type->name, NAMES("cpu", "memory", "ic", "dc", "immu", "dmmu",
						   "pic", "pm", "pcu", "bpb", "l2", "sdram"));
}

/*
 * Whether describe_section lists the key. Text keys and VAPI ids are left out because they name
 * things on the host, and sbuf_len and core because describe() gives them lines of their own.
 */
static bool shapes_the_machine(const struct config_key *key)
{
	return key->type != KEY_TEXT &&
	       !is_among(key->name, NAMES("enabled", "vapi_id", "base_vapi_id", "rtx_type",
					  "sbuf_len", "core", "dependstats"));
}

/* Keys at their defaults are left out, so that a later release can add some. */
static void describe_section(struct bytes *to, const struct config *config,
			     const struct section *section)
{
	const struct section_type *type = section->type;
	char name[64];
	size_t index = 0;

	for (const struct section *at = config_section(config, type->name); at != section;
	     at = section_next_of_type(at))
		index += section_is_enabled(at);
	snprintf(name, sizeof(name), index ? "%s[%zu]" : "%s", type->name, index);
	add_line(to, "section %s", name);
	for (size_t i = 0; type->keys[i].name; i++) {
		const struct config_key *key = &type->keys[i];
		int64_t number = section->settings[i].number;

		if (!shapes_the_machine(key) || number == key->initial)
			continue;
		if (key->type == KEY_WORD)
			add_line(to, "%s.%s = %s", name, key->name, key->words[number]);
		else
			add_line(to, number > 0xffff ? "%s.%s = 0x%" PRIx64 : "%s.%s = %" PRId64,
				 name, key->name, number);
	}
}

/* Covers only what is loaded, so that stripping the file makes no difference. */
static uint64_t digest_program(const struct image *image)
{
	size_t count;
	const struct segment *segments = image_segments(image, &count);
	uint64_t digest = 0;

	for (size_t i = 0; i < count; i++) {
		uint8_t address[4];

		store_le32(address, segments[i].address);
		digest = digest_bytes(digest, address, sizeof(address));
		digest = digest_bytes(digest, segments[i].data, segments[i].file_size);
	}
	return digest;
}

static void describe(struct bytes *to, const struct machine *machine, bool with_core)
{
	const struct config *config = machine->setup.config;
	uint32_t index = 0;

	for (const struct section *section = config->first; section; section = section->next)
		if (is_hardware(machine, section))
			describe_section(to, config, section);
	if (with_core)
		add_line(to, "%s%s", core_line, core_kind_names[machine->processor.core]);
	add_line(to, "cpu.sbuf_len = %" PRIu32, machine->processor.timing.store_buffer_entries);
	if (machine->semihosting)
		add_line(to, machine->setup.semihosting.folder ? "the option --dir"
							       : "arguments without --dir");
	if (machine->processor.timing.arbiter != ARBITER_NONE)
		add_line(to, "bus.arbiter = %s",
			 bus_keys[0].words[machine->processor.timing.arbiter]);
	add_line(to, "sim.clkcycle = %" PRIu64 "ps", machine->clock_period_ps);
	for (const struct disk *disk = machine->disks.first; disk; disk = disk_next(disk))
		add_line(to, "disk %" PRIu32 " = %" PRIu64 " bytes%s", index++, disk_size(disk),
			 disk_is_read_only(disk) ? read_only_mark : "");
	add_line(to, "%s%016" PRIx64, program_line, digest_program(machine->setup.image));
}

static void describe_contents(struct bytes *to, const struct file_kind *kind,
			      const struct machine *machine)
{
	uint32_t index = 0;

	for (struct disk *disk = machine->disks.first; disk; disk = disk_next(disk), index++)
		if (!kind->holds_disks || disk_is_read_only(disk))
			add_line(to, "%s%" PRIu32 " = %016" PRIx64, digest_line, index,
				 disk_digest(disk));
}

void identity_write(struct bytes *to, const struct file_kind *kind, const struct machine *machine)
{
	struct frame_codec codec = { 0 };
	struct bytes lines = { 0 };
	uint8_t version[4];

	store_le32(version, kind->version);
	bytes_append(to, kind->magic, MAGIC_BYTES);
	bytes_append(to, version, sizeof(version));
	describe(&lines, machine, true);
	describe_contents(&lines, kind, machine);
	frame_pack(&codec, to, lines.data, lines.size, FRAME_TRACE);
	to->failed |= lines.failed;
	bytes_free(&lines);
	frame_codec_free(&codec);
}

struct identity_line {
	const char *text;
	int length;
};

static bool next_line(struct cursor *lines, struct identity_line *line)
{
	const uint8_t *end = lines->left ? memchr(lines->at, '\n', lines->left) : NULL;

	if (!end)
		return false;
	*line = (struct identity_line){ (const char *)lines->at, (int)(end - lines->at) };
	return cursor_take(lines, (size_t)line->length + 1) != NULL;
}

static bool begins_with(struct identity_line line, const char *text, size_t length)
{
	return (size_t)line.length >= length && memcmp(line.text, text, length) == 0;
}

/* The line that sets the same key, or an empty one. */
static struct identity_line counterpart(struct cursor lines, struct identity_line wanted)
{
	const char *equals = memchr(wanted.text, '=', (size_t)wanted.length);
	size_t length = equals ? (size_t)(equals + 1 - wanted.text) : (size_t)wanted.length;
	struct identity_line line;

	while (next_line(&lines, &line))
		if (begins_with(line, wanted.text, length) &&
		    (equals || line.length == wanted.length))
			return line;
	return (struct identity_line){ "", 0 };
}

static bool contains(struct identity_line line, const char *text)
{
	return memmem(line.text, (size_t)line.length, text, strlen(text)) != NULL;
}

/* Whether compare() skips the line. Disks' digests and sizes are checked by other means. */
static bool may_differ(struct identity_line line)
{
	return contains(line, digest_line) || contains(line, "write_back") ||
	       contains(line, ".dev_size");
}

/* The read-only mark is not compared: a drive's own key says whether the guest can write it. */
static struct identity_line without_mark(struct identity_line line)
{
	if (contains(line, read_only_mark))
		line.length -= (int)strlen(read_only_mark);
	return line;
}

static bool find_difference(struct cursor lines, struct cursor others, struct identity_line *line,
			    struct identity_line *other)
{
	while (next_line(&lines, line)) {
		*line = without_mark(*line);
		*other = without_mark(counterpart(others, *line));
		if (!may_differ(*line) && (other->length != line->length ||
					   !begins_with(*other, line->text, (size_t)line->length)))
			return true;
	}
	return false;
}

static bool compare(const char *path, struct cursor theirs, struct cursor ours,
		    const struct machine *machine, struct error *err)
{
	struct identity_line there;
	struct identity_line here;

	if (!find_difference(theirs, ours, &there, &here) &&
	    !find_difference(ours, theirs, &here, &there))
		return true;
	if (begins_with(here, program_line, strlen(program_line)))
		return fail(err, "%s belongs to another program than %s, or another build of it",
			    path, machine->setup.image_path);
	if (!there.length || !here.length)
		return fail(err, "%s belongs to another configuration: only %s has %.*s%.*s", path,
			    here.length ? "this machine" : "that one", there.length, there.text,
			    here.length, here.text);
	return fail(err, "%s belongs to another configuration: it has %.*s, this machine %.*s",
		    path, there.length, there.text, here.length, here.text);
}

static bool check_machine(struct identified_file *file, const struct machine *machine,
			  struct error *err)
{
	struct frame_codec codec = { 0 };
	struct bytes ours = { 0 };
	bool whole = frame_unpack(&codec, &file->rest, &file->identity, MAX_IDENTITY_BYTES);
	bool good;

	/* A file with no line for the core fits any core. */
	describe(&ours, machine,
		 counterpart(cursor_over(&file->identity),
			     (struct identity_line){ core_line, sizeof(core_line) - 1 })
			 .length);
	if (file->identity.failed || ours.failed)
		good = fail_no_memory(err);
	else if (!whole)
		good = fail(err, "%s is damaged or cut short in its header", file->path);
	else
		good = compare(file->path, cursor_over(&file->identity), cursor_over(&ours),
			       machine, err);
	bytes_free(&ours);
	frame_codec_free(&codec);
	return good;
}

/* Reads the file, but stops early after a wrong magic number, since a device may never end. */
static bool read_all(int fd, const struct file_kind *kind, struct bytes *to)
{
	enum { STEP = 1 << 20 };

	while (to->size < MAGIC_BYTES || memcmp(to->data, kind->magic, MAGIC_BYTES) == 0) {
		uint8_t *room = bytes_reserve(to, STEP);
		ssize_t size = room ? read(fd, room, STEP) : -1;

		if (size <= 0)
			return size == 0;
		to->size += (size_t)size;
	}
	return true;
}

bool identity_read_file(struct identified_file *file, const char *path,
			const struct file_kind *kind, const struct machine *machine,
			struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int error = fd >= 0 && read_all(fd, kind, &file->contents) ? 0 : errno;
	const uint8_t *start;

	if (fd >= 0)
		close(fd);
	if (error)
		return fail(err, "cannot read %s: %s", path, strerror(error));
	file->path = path;
	file->rest = cursor_over(&file->contents);
	start = cursor_take(&file->rest, START_BYTES);
	if (!start || memcmp(start, kind->magic, MAGIC_BYTES) != 0)
		return fail(err, "%s is not %s", path, kind->name);
	if (load_le32(start + MAGIC_BYTES) != kind->version)
		return fail(err,
			    "%s is %s of format %" PRIu32
			    ", and this release reads format %" PRIu32,
			    path, kind->name, load_le32(start + MAGIC_BYTES), kind->version);
	return check_machine(file, machine, err);
}

/* The line that begins with `start` and the disk's number, or an empty one. */
static struct identity_line disk_line(const struct identified_file *file, const char *start,
				      uint32_t index)
{
	char key[LONGEST_LINE];
	int length = snprintf(key, sizeof(key), "%s%" PRIu32 " =", start, index);

	return counterpart(cursor_over(&file->identity), (struct identity_line){ key, length });
}

bool identity_check_disks(const struct identified_file *file, const struct machine *machine,
			  struct error *err)
{
	uint32_t index = 0;

	for (struct disk *disk = machine->disks.first; disk; disk = disk_next(disk)) {
		struct identity_line line = disk_line(file, digest_line, index++);
		char digest[sizeof("0123456789abcdef")];

		if (!line.length)
			continue;
		snprintf(digest, sizeof(digest), "%016" PRIx64, disk_digest(disk));
		if (!contains(line, digest))
			return disks_check(&machine->disks, err) &&
			       fail(err,
				    "%s has other contents than when %s was begun; name a copy "
				    "from then",
				    disk_path(disk), file->path);
	}
	return true;
}

bool identity_disk_was_read_only(const struct identified_file *file, uint32_t index)
{
	return contains(disk_line(file, "disk ", index), read_only_mark);
}

void identified_file_free(struct identified_file *file)
{
	bytes_free(&file->contents);
	bytes_free(&file->identity);
}
