#include "tools/machine/snapshot/file.h"

#include "mem/tracking.h"
#include "support/trace/frame.h"
#include "tools/machine/snapshot/state.h"

static const struct file_kind snapshot_kind = { "a snapshot", SNAPSHOT_MAGIC, 1,
						.holds_disks = true };

enum { FULL_FRAME_BYTES = 1 << 20, MAX_FRAME_BYTES = 2 << 20, MAX_STATE_BYTES = 1 << 28 };

/* Steps through the pages of memory, which is space 0, and then of each disk that can change. */
struct page_cursor {
	struct machine *machine;
	const struct identified_file *source; /* NULL while saving */
	uint64_t space, address;
	struct disk *disk;
};

static struct page_cursor before_first_page(struct machine *machine,
					    const struct identified_file *source)
{
	return (struct page_cursor){ .machine = machine, .source = source, .address = NO_PAGE };
}

static bool is_disk_left_out(const struct page_cursor *page)
{
	return disk_is_read_only(page->disk) ||
	       (page->source &&
		identity_disk_was_read_only(page->source, (uint32_t)page->space - 1));
}

static bool next_page(struct page_cursor *page)
{
	if (!page->space && next_memory_page(&page->machine->bus, &page->address))
		return true;
	if (page->space)
		page->address += TRACKED_PAGE_BYTES;
	while (!page->space || (!page->address && is_disk_left_out(page)) ||
	       page->address >= disk_size(page->disk)) {
		page->disk = page->space++ ? disk_next(page->disk) : page->machine->disks.first;
		page->address = 0;
		if (!page->disk)
			return false;
	}
	return true;
}

static size_t size_on_disk(const struct page_cursor *page)
{
	return min_u64(disk_size(page->disk) - page->address, TRACKED_PAGE_BYTES);
}

struct page_writer {
	FILE *out;
	struct frame_codec codec;
	struct bytes plain, packed;
	uint64_t frames; /* of pages */
};

static void write_frame(struct page_writer *writer)
{
	frame_pack(&writer->codec, &writer->packed, writer->plain.data, writer->plain.size,
		   FRAME_IMAGE);
	if (!writer->packed.failed)
		fwrite(writer->packed.data, 1, writer->packed.size, writer->out);
	writer->plain.size = writer->packed.size = 0;
}

static void write_page(struct page_writer *writer, const struct page_cursor *page,
		       const uint8_t *bytes)
{
	if (all_zero(bytes, TRACKED_PAGE_BYTES))
		return;
	if (!writer->plain.size)
		bytes_put_number(&writer->plain, writer->frames++);
	bytes_put_number(&writer->plain, page->space);
	bytes_put_number(&writer->plain, page->address);
	bytes_append(&writer->plain, bytes, TRACKED_PAGE_BYTES);
	if (writer->plain.size >= FULL_FRAME_BYTES)
		write_frame(writer);
}

static void write_pages(struct page_writer *writer, struct machine *machine)
{
	uint8_t bytes[TRACKED_PAGE_BYTES];

	for (struct page_cursor page = before_first_page(machine, NULL); next_page(&page);) {
		if (!page.disk) {
			write_page(writer, &page, machine->bus.memory + page.address);
			continue;
		}
		memset(bytes, 0, sizeof(bytes));
		disk_read(page.disk, page.address, bytes, size_on_disk(&page));
		write_page(writer, &page, bytes);
	}
	if (writer->plain.size)
		write_frame(writer);
	bytes_put_number(&writer->plain, writer->frames);
	write_frame(writer);
}

bool snapshot_file_write(const void *content, FILE *out, struct error *err)
{
	struct machine *machine = *(struct machine *const *)content;
	struct page_writer writer = { .out = out };
	bool good;

	identity_write(&writer.packed, &snapshot_kind, machine);
	state_save(machine, &writer.plain);
	write_frame(&writer);
	write_pages(&writer, machine);
	good = !writer.plain.failed && !writer.packed.failed;
	bytes_free(&writer.plain);
	bytes_free(&writer.packed);
	frame_codec_free(&writer.codec);
	return good ? disks_check(&machine->disks, err) : fail_no_memory(err);
}

struct page_reader {
	struct frame_codec codec;
	struct cursor packed, frame;
	struct bytes plain;
	uint64_t frames;
	bool failed;

	/* The next page that the file holds, unless `bytes` is NULL. */
	uint64_t space, address;
	const uint8_t *bytes;
};

static void read_page(struct page_reader *reader)
{
	reader->bytes = NULL;
	if (!reader->frame.left) {
		reader->failed |= !frame_unpack(&reader->codec, &reader->packed, &reader->plain,
						MAX_FRAME_BYTES);
		reader->frame = cursor_over(&reader->plain);
		reader->failed |= cursor_number(&reader->frame) != reader->frames++;
	}
	if (!reader->failed && reader->frame.left) {
		reader->space = cursor_number(&reader->frame);
		reader->address = cursor_number(&reader->frame);
		reader->bytes = cursor_take(&reader->frame, TRACKED_PAGE_BYTES);
	}
	reader->failed |= reader->frame.failed;
}

static void detach(const struct machine *machine, struct disk *disk, const char *snapshot)
{
	disk_detach(disk);
	report_warning(&machine->setup.config->reporter,
		       "%s is not known to be as it was in %s, so it is left as it is: the run has "
		       "the snapshot's contents, and what it writes is not kept. To keep that, "
		       "name a new file",
		       disk_path(disk), snapshot);
}

/*
 * Restores a page. `protect_file` says that the disk's file has contents which must not be lost;
 * it is decided at the disk's first page, since a new file is empty only until then.
 */
static void put_page(const struct page_cursor *page, const uint8_t *bytes, bool *protect_file)
{
	if (!page->disk) {
		restore_page(&page->machine->bus, (uint32_t)page->address, bytes);
		return;
	}
	if (!page->address)
		*protect_file = disk_can_overwrite(page->disk);
	if (*protect_file) {
		if (disk_matches(page->disk, page->address, bytes, size_on_disk(page)))
			return;
		detach(page->machine, page->disk, page->source->path);
		*protect_file = false;
	}
	disk_restore(page->disk, page->address, bytes, size_on_disk(page));
}

/* A snapshot that marks a disk read-only lacks its pages, so its file must not be written. */
static void detach_unknown_disks(const struct identified_file *source, struct machine *machine)
{
	uint32_t index = 0;

	for (struct disk *disk = machine->disks.first; disk; disk = disk_next(disk))
		if (identity_disk_was_read_only(source, index++) && disk_can_overwrite(disk))
			detach(machine, disk, source->path);
}

static bool read_pages(const struct identified_file *source, struct machine *machine,
		       bool restoring)
{
	static const uint8_t zeros[TRACKED_PAGE_BYTES];
	struct page_reader reader = { .packed = source->rest };
	bool protect_file = false;

	read_page(&reader);
	for (struct page_cursor page = before_first_page(machine, source);
	     !reader.failed && next_page(&page);) {
		bool held = reader.bytes && reader.space == page.space &&
			    reader.address == page.address;

		if (restoring)
			put_page(&page, held ? reader.bytes : zeros, &protect_file);
		if (held)
			read_page(&reader);
	}
	bytes_free(&reader.plain);
	frame_codec_free(&reader.codec);
	return !reader.failed && !reader.bytes && !reader.packed.left;
}

bool snapshot_file_read(struct snapshot_file *file, const char *path, struct machine *machine,
			struct error *err)
{
	struct frame_codec codec = { 0 };
	bool has_state;

	if (!identity_read_file(&file->source, path, &snapshot_kind, machine, err) ||
	    !identity_check_disks(&file->source, machine, err))
		return false;
	has_state = frame_unpack(&codec, &file->source.rest, &file->state, MAX_STATE_BYTES);
	frame_codec_free(&codec);
	if (!has_state)
		return fail(err, "%s is damaged or cut short in the machine's state", path);
	return read_pages(&file->source, machine, false) ||
	       fail(err, "%s is damaged or cut short in the contents of memory", path);
}

static bool load_state(const struct snapshot_file *file, struct machine *machine, struct error *err)
{
	struct error problem;

	return state_load(machine, cursor_over(&file->state), &problem) ||
	       fail(err, "%s is damaged: %s", file->source.path, problem.message);
}

bool snapshot_file_try_state(const struct snapshot_file *file, struct machine *machine,
			     struct error *err)
{
	struct bytes before = { 0 };
	struct error impossible;
	bool good = false;

	if (state_save(machine, &before)) {
		good = load_state(file, machine, err);
		state_load(machine, cursor_over(&before), &impossible);
	} else {
		(void)fail_no_memory(err);
	}
	bytes_free(&before);
	return good;
}

bool snapshot_file_load(const struct snapshot_file *file, struct machine *machine,
			struct cursor power_on, struct error *err)
{
	if ((power_on.left && !state_load(machine, power_on, err)) ||
	    !load_state(file, machine, err))
		return false;
	detach_unknown_disks(&file->source, machine);
	return read_pages(&file->source, machine, true) || fail_no_memory(err);
}

void snapshot_file_free(struct snapshot_file *file)
{
	identified_file_free(&file->source);
	bytes_free(&file->state);
}
