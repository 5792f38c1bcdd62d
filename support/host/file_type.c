#include "support/host/file_type.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cpu/isa/memory.h"
#include "support/base/bits.h"
#include "support/base/bytes.h"

/* Enough to see past the comments that may come before a HEX or S-record file's first record. */
enum { HEAD_BYTES = 17 << 10 };

struct head {
	size_t size;
	char bytes[HEAD_BYTES + 1]; /* followed by a zero */
};

static bool is_text(const struct head *head)
{
	for (size_t i = 0; i < head->size; i++) {
		unsigned char byte = (unsigned char)head->bytes[i];

		/* 0xff is erased flash, and never part of UTF-8. */
		if (!byte || byte == 0xff ||
		    (byte < ' ' && !strchr("\a\b\t\n\v\f\r\032\033", byte)))
			return false;
	}
	return true;
}

/* An Intel HEX or S-record line: the mark, then at least a count, an address and a checksum. */
static bool has_load_record(const char *text)
{
	for (; *text; text += strcspn(text, "\r\n")) {
		size_t digits;

		text += strspn(text, "\r\n\t \xef\xbb\xbf");
		if (*text != ':' && toupper((unsigned char)*text) != 'S')
			continue;
		digits = strspn(text + 1, "0123456789abcdefABCDEF");
		if (digits >= 9 && strchr("\r\n\t ", text[1 + digits]))
			return true;
	}
	return false;
}

static bool is_classic_recording(const struct head *head)
{
	for (size_t at = CLASSIC_TYPE_OFFSET; at < head->size; at += CLASSIC_RECORD_BYTES)
		if (head->bytes[at] != ACCESS_INSN && !access_is_data((uint8_t)head->bytes[at]))
			return false;
	return head->size > CLASSIC_TYPE_OFFSET;
}

static enum file_type type_by_contents(const struct head *head)
{
	static const struct {
		const char *magic;
		enum file_type type;
	} formats[] = {
		{ "\177ELF", FILE_PROGRAM },
		{ "\x01\x7a", FILE_PROGRAM },	      /* or32 COFF */
		{ "\x27\x05\x19\x56", FILE_PROGRAM }, /* uImage */
		{ RECORDING_MAGIC, FILE_RECORDING },
		{ "+0000000", FILE_RECORDING }, /* or1ksim's call log */
		{ SNAPSHOT_MAGIC, FILE_SNAPSHOT },
		{ INPUT_LOG_MAGIC, FILE_INPUT_LOG },
		{ "\xd4\xc3\xb2\xa1", FILE_CAPTURE },
		{ "\xa1\xb2\xc3\xd4", FILE_CAPTURE },
		{ "\xd0\x0d\xfe\xed", FILE_DEVICE_TREE },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
		if (strncmp(head->bytes, formats[i].magic, strlen(formats[i].magic)) == 0)
			return formats[i].type;
	if (is_text(head))
		return has_load_record(head->bytes) ? FILE_PROGRAM : FILE_TEXT;
	if (is_classic_recording(head))
		return FILE_RECORDING;
	return strncmp(head->bytes, "BM", 2) == 0 ? FILE_BITMAP : FILE_BINARY;
}

static bool ends_in_one_of(const char *path, const char *const *endings)
{
	const char *ending = strrchr(path, '.');

	while (ending && *endings && strcasecmp(ending, *endings) != 0)
		endings++;
	return ending && *endings;
}

enum file_type file_type_of(int fd, const char *path)
{
	static const char *const raw[] = { ".bin", ".raw", NULL };
	static const char *const disk[] = { ".img", ".rom", NULL };
	static const char *const source[] = { ".c", ".h",  ".cc",  ".cpp", ".rs",
					      ".s", ".ld", ".dts", ".cfg", NULL };
	struct head head;
	ssize_t size = pread(fd, head.bytes, HEAD_BYTES, 0);
	enum file_type type;

	if (size <= 0)
		return size ? FILE_BINARY : FILE_TEXT;
	head.size = (size_t)size;
	head.bytes[size] = '\0';
	type = type_by_contents(&head);
	if (type != FILE_TEXT && type != FILE_BINARY)
		return type;
	if (ends_in_one_of(path, raw))
		return FILE_RAW_IMAGE;
	if (ends_in_one_of(path, disk))
		return FILE_DISK_IMAGE;
	return ends_in_one_of(path, source) ? FILE_SOURCE : type;
}

const char *file_type_name(enum file_type type)
{
	static const char *const names[] = {
		[FILE_TEXT] = "text",
		[FILE_BINARY] = "binary data",
		[FILE_PROGRAM] = "a program",
		[FILE_RECORDING] = "a recording",
		[FILE_SNAPSHOT] = "a snapshot",
		[FILE_INPUT_LOG] = "an input log",
		[FILE_CAPTURE] = "a packet capture",
		[FILE_DEVICE_TREE] = "a device tree",
		[FILE_BITMAP] = "a picture",
		[FILE_RAW_IMAGE] = "a raw image",
		[FILE_DISK_IMAGE] = "a disk or ROM image",
		[FILE_SOURCE] = "source text",
	};

	return names[type];
}

static bool has_end_record(int fd)
{
	uint8_t head[RECORD_HEAD_BYTES];
	off_t at = RECORDING_MAGIC_BYTES + sizeof(uint32_t);

	while (pread(fd, head, sizeof(head), at) == sizeof(head) &&
	       load_le32(head + 8) == record_check(load_le32(head), load_le32(head + 4))) {
		at += (off_t)sizeof(head) + load_le32(head + 4);
		if (load_le32(head) == RECORD_END)
			return at <= lseek(fd, 0, SEEK_END);
	}
	return false;
}

enum file_ending file_ending_of(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	enum file_ending ending = FILE_END_UNKNOWN;
	char magic[RECORDING_MAGIC_BYTES];

	if (fd < 0)
		return ending;
	if (read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	    memcmp(magic, RECORDING_MAGIC, sizeof(magic)) == 0)
		ending = has_end_record(fd) ? FILE_END_PRESENT : FILE_END_MISSING;
	close(fd);
	return ending;
}
