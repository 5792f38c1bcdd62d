/*
 * The host files that one run reads and writes. Each is added before it is used, and an output is
 * refused if it is another file of the set under any name, holds something of another type, or is
 * being written by another run. Pipes and devices can have any number of uses.
 */
#ifndef SUPPORT_HOST_FILE_SET_H
#define SUPPORT_HOST_FILE_SET_H

#include "support/base/error.h"
#include "support/host/file_type.h"
#include "support/host/replace.h"

enum file_mode {
	FILE_READ,     /* also a disk, which guards its own writes */
	FILE_STREAMED, /* written as the run goes, after file_set_begin has emptied it */
	FILE_REPLACED, /* written all at once, and left as it is until then */
	FILE_EXTENDED, /* appended to, or both read and written by a channel */
};

struct file_use {
	const char *role; /* for messages: "the program", "the statistics" */
	enum file_mode mode;
	enum file_type type; /* of what is written */
};

/* Zero-initialised is empty. */
struct file_set {
	struct file_entry *first;
	bool begun;
};

/*
 * Changes no existing file. A missing output is created, to have an identity and a lock. A NULL
 * path is no file. The role must outlive the set.
 */
bool file_set_add(struct file_set *set, const char *path, struct file_use use, struct error *err);
bool file_set_add_input(struct file_set *set, const char *path, const char *role,
			struct error *err);

/* A descriptor that the process inherited. Such descriptors may share a file among themselves. */
bool file_set_add_descriptor(struct file_set *set, int fd, struct file_use use, struct error *err);
bool file_set_add_standard_streams(struct file_set *set, struct error *err);

/* Locks a FILE_EXTENDED output before its first write, so runs that write nothing can share it. */
bool file_set_extend(const struct file_set *set, const char *path, struct error *err);

/* As replace_file, for an output that belongs to the set only while it is written. */
bool file_set_write(struct file_set *set, const char *path, struct file_use use,
		    content_writer *write_content, const void *content, struct error *err);

/* Empties the streamed outputs. An earlier recording or input log is kept as a backup. */
bool file_set_begin(struct file_set *set, struct error *err);

/* The run has succeeded: removes the backups. */
void file_set_commit(struct file_set *set);

/* Unless committed: puts the backups back, and says so at the end of the error's message. */
void file_set_roll_back(struct file_set *set, struct error *err);

/* Rolls back unless committed, and removes the empty files created for unwritten outputs. */
void file_set_close(struct file_set *set);

#endif
