#include "testsuite/fuzz/bench.h"

#include <ftw.h>
#include <unistd.h>

#include "support/trace/frame.h"
#include "testsuite/fuzz/board.h"

void fuzz_die(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, what);
	abort();
}

struct bytes read_whole(const char *path)
{
	FILE *file = fopen(path, "rbe");
	struct bytes content = { 0 };
	uint8_t part[4096];

	REQUIRE(file);
	for (size_t size; (size = fread(part, 1, sizeof(part), file)) > 0;)
		bytes_append(&content, part, size);
	fclose(file);
	return content;
}

/* Some file systems make a file that was truncated wait for the disk. */
void write_whole(const char *path, struct cursor content)
{
	FILE *file;

	unlink(path);
	file = fopen(path, "wbe");
	REQUIRE(file && (!content.left || fwrite(content.at, content.left, 1, file) == 1));
	REQUIRE(fclose(file) == 0);
}

struct cursor take_until(struct cursor *input, const char *separator)
{
	struct cursor part = *input;
	const uint8_t *end =
		part.left ? memmem(part.at, part.left, separator, strlen(separator)) : NULL;

	if (end)
		part.left = (size_t)(end - part.at);
	if (input->left)
		cursor_take(input, part.left + (end ? strlen(separator) : 0));
	return part;
}

char *take_line(struct cursor *input)
{
	struct cursor line = take_until(input, "\n");
	char *text = strndup(line.left ? (const char *)line.at : "", line.left);

	REQUIRE(text);
	return text;
}

uint8_t take_byte(struct cursor *input)
{
	return input->left ? *cursor_take(input, 1) : 0;
}

void pack_next_frame(struct bytes *file, struct cursor *input)
{
	struct cursor part = take_until(input, FRAME_SEPARATOR);
	struct frame_codec codec = { 0 };

	frame_pack(&codec, file, part.at, part.left, FRAME_TRACE);
	frame_codec_free(&codec);
}

bool unpack_next_frame(struct bytes *seed, struct cursor *file)
{
	struct frame_codec codec = { 0 };
	struct bytes plain = { 0 };
	bool found = frame_unpack(&codec, file, &plain, 1 << 24);

	if (found) {
		bytes_append(seed, plain.data, plain.size);
		bytes_append(seed, FRAME_SEPARATOR, strlen(FRAME_SEPARATOR));
	}
	bytes_free(&plain);
	frame_codec_free(&codec);
	return found;
}

static void ignore_warning(void *context, const char *message)
{
	(void)context;
	REQUIRE(strlen(message) > 0);
}

static ssize_t swallow(void *cookie, const char *bytes, size_t size)
{
	(void)cookie, (void)bytes;
	return (ssize_t)size;
}

/* The sources are renamed, so that no report finds them. */
static void build_guests(struct fuzz_bench *bench)
{
	static const char command[] =
		"cc='or1k-elf-gcc -nostdlib -Wl,--no-warn-rwx-segments' && "
		"tests=\"$SRCDIR/testsuite\" && "
		"$cc -Wl,-Ttext=0,-e,0x100 -I \"$SRCDIR\" -o worker.elf "
		"\"$tests/unit/debugger_guest.S\" && "
		"$cc -Wl,--section-start=.vectors=0,-Ttext=0x2000 -g -O1 -DTICKS -o subject.elf "
		"-fdebug-prefix-map=\"$SRCDIR\"=. \"$tests/system/console/start.S\" "
		"\"$tests/system/console/subject.c\" -lgcc";
	struct error err;

	REQUIRE(system(command) == 0); /* NOLINT(cert-env33-c): the command is a constant */
	bench->worker = image_open("worker.elf", IMAGE_ELF, 0, &err);
	bench->subject = image_open("subject.elf", IMAGE_ELF, 0, &err);
	REQUIRE(bench->worker && bench->subject);
}

static void record_subject(const struct fuzz_bench *bench)
{
	const struct recording_target target = { .path = SUBJECT_RECORDING,
						 .kind = RECORDING_ACCESSES };
	struct fuzz_board *board = board_create(bench, bench->subject, PLAIN_BOARD, 4);
	struct error err;

	board->control.limits.cycles = NEVER;
	REQUIRE(machine_start(board->machine, &target, 1, &err));
	REQUIRE(board_finish(board) == END_EXIT);
	board_destroy(board);
}

void fuzz_bench_open(struct fuzz_bench *bench)
{
	const char *temporary = getenv("TMPDIR");

	*bench = (struct fuzz_bench){
		.top = getenv("SRCDIR"),
		.deaf.warn = ignore_warning,
		.nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = swallow }),
	};
	snprintf(bench->folder, sizeof(bench->folder), "%s/orrery-XXXXXX",
		 temporary ? temporary : "/tmp");
	REQUIRE(bench->top && bench->nowhere);
	REQUIRE(mkdtemp(bench->folder) && chdir(bench->folder) == 0);
	write_whole("empty", (struct cursor){ 0 });
	build_guests(bench);
	record_subject(bench);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

void fuzz_bench_close(struct fuzz_bench *bench)
{
	image_close(bench->worker);
	image_close(bench->subject);
	fclose(bench->nowhere);
	REQUIRE(nftw(bench->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}
