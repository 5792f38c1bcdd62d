/* Loads a file by its sections, through libbfd. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Some distributions' bfd.h insists on this, as a sign that config.h was included. */
#define PACKAGE "orrery"
#include <bfd.h>

#include "support/base/bits.h"
#include "support/image/loaders.h"

struct bfd_reader {
	struct contents *contents;
	struct error diagnostic; /* libbfd's first message, without the leading file name */
};

/*
 * libbfd's handler has no context, but a diagnostic about a file begins with "%pB" and that
 * file's handle, which leads back to the reader. Any other diagnostic is dropped.
 */
static void keep_diagnostic(const char *format, va_list arguments)
{
	if (strncmp(format, "%pB:", 4) != 0 || strstr(format + 3, "%p"))
		return;

	struct bfd_reader *reader = bfd_usrdata(va_arg(arguments, bfd *));

	if (!reader || reader->diagnostic.message[0])
		return;

	char *text = reader->diagnostic.message;

	vsnprintf(text, sizeof(reader->diagnostic.message), format + 3, arguments);
	text[strcspn(text, "\n")] = '\0';
}

static bool fail_as_libbfd_says(const struct bfd_reader *reader, struct error *err)
{
	if (reader->diagnostic.message[0])
		return fail(err, "%s%s", reader->contents->name, reader->diagnostic.message);
	if (bfd_get_error() == bfd_error_no_error)
		return fail(err, "%s: a record is malformed", reader->contents->name);
	return fail(err, "%s: %s", reader->contents->name, bfd_errmsg(bfd_get_error()));
}

static void *stream_open(bfd *file, void *contents)
{
	(void)file;
	return contents;
}

static file_ptr stream_read(bfd *file, void *stream, void *to, file_ptr count, file_ptr offset)
{
	const struct contents *contents = stream;

	(void)file;
	if ((uint64_t)offset >= contents->size) {
		/* The S-record back end takes any other cause of a short read for a failure. */
		bfd_set_error(bfd_error_file_truncated);
		return 0;
	}

	size_t length = min_u64((uint64_t)count, contents->size - (uint64_t)offset);

	memcpy(to, contents->bytes + offset, length);
	return (file_ptr)length;
}

static int stream_stat(bfd *file, void *stream, struct stat *status)
{
	const struct contents *contents = stream;

	(void)file;
	*status = (struct stat){ .st_size = (off_t)contents->size };
	return 0;
}

/*
 * Asks the one chosen back end. bfd_check_format would go on to try every other, and in
 * binutils 2.40 it prints their diagnostics itself, whatever the handler.
 */
static bool recognise(bfd *file)
{
	file->format = bfd_object;
	if (BFD_SEND_FMT(file, _bfd_check_format, (file)))
		return true;
	file->format = bfd_unknown;
	return false;
}

static uint64_t loaded_size(const asection *section)
{
	return section->flags & SEC_LOAD ? bfd_section_size(section) : 0;
}

static bool copy_sections(const struct bfd_reader *reader, bfd *file, struct error *err)
{
	struct contents *contents = reader->contents;
	uint64_t total = 0;

	for (const asection *section = file->sections; section; section = section->next)
		total += loaded_size(section);
	if (total > contents->size)
		return fail(err, "%s: truncated: its sections are larger than the file",
			    contents->name);
	contents->decoded = malloc(total + 1);
	if (!contents->decoded)
		return fail_no_memory(err);

	uint8_t *data = contents->decoded;

	for (asection *section = file->sections; section; section = section->next) {
		uint64_t size = loaded_size(section);

		if (!(section->flags & SEC_ALLOC))
			continue;
		if (!bfd_get_section_contents(file, section, data, 0, size))
			return fail_as_libbfd_says(reader, err);
		if (!contents_add_segment(contents, bfd_section_lma(section), data, size,
					  bfd_section_size(section), err))
			return false;
		data += size;
	}
	return true;
}

bool sections_load(struct contents *contents, enum image_format format, struct error *err)
{
	/* libbfd is usually built without OpenRISC, but its generic ELF back end will do. */
	static const char *const targets[] = {
		[IMAGE_ELF] = "elf32-big",
		[IMAGE_SREC] = "srec",
		[IMAGE_IHEX] = "ihex",
	};
	struct bfd_reader reader = { .contents = contents };

	if (bfd_init() != BFD_INIT_MAGIC)
		return fail(err, "libbfd does not match the header that Orrery was built with");
	bfd_set_error_handler(keep_diagnostic);

	bfd *file = bfd_openr_iovec(contents->name, targets[format], stream_open, contents,
				    stream_read, NULL, stream_stat);

	if (!file)
		return fail_as_libbfd_says(&reader, err);
	bfd_set_usrdata(file, &reader);

	bool ok = recognise(file) ? copy_sections(&reader, file, err)
				  : fail_as_libbfd_says(&reader, err);

	/* libbfd gives 0 where a file names no start address. */
	contents->entry = (struct entry_point){ bfd_get_start_address(file) != 0,
						(uint32_t)bfd_get_start_address(file) };
	bfd_close(file);
	return ok;
}
