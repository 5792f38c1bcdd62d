/*
 * What the targets share. They work in a temporary folder, and no input chooses a file, a socket, a
 * device or a program.
 */
#ifndef TESTSUITE_FUZZ_BENCH_H
#define TESTSUITE_FUZZ_BENCH_H

#include <stdio.h>
#include <stdlib.h>

#include "support/base/bytes.h"
#include "support/image/image.h"

#define INPUT_FILE "input"
#define SUBJECT_RECORDING "subject.mprofile"

struct fuzz_bench {
	const char *top;       /* the source tree */
	struct image *worker;  /* unit/debugger_guest.S, which echoes what its UART gets */
	struct image *subject; /* system/console/subject.c, which has types and calls */
	struct reporter deaf;
	FILE *nowhere;
	char folder[256];
};

/* Makes the folder, with the guests, SUBJECT_RECORDING and "empty", and enters it. */
void fuzz_bench_open(struct fuzz_bench *bench);
void fuzz_bench_close(struct fuzz_bench *bench);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_die(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_die(const char *file, int line, const char *what);

struct bytes read_whole(const char *path);
void write_whole(const char *path, struct cursor content);

/* Up to the separator or the end. */
struct cursor take_until(struct cursor *input, const char *separator);
char *take_line(struct cursor *input);	 /* to free */
uint8_t take_byte(struct cursor *input); /* 0 at the end */

/* Between the decoded frames of a file. Unlike a length, it survives insertions. */
#define FRAME_SEPARATOR "\n%%\n"

/* These two append. The second is false if no frame comes next. */
void pack_next_frame(struct bytes *file, struct cursor *input);
bool unpack_next_frame(struct bytes *seed, struct cursor *file);

#endif
