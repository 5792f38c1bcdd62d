#include "support/host/file_set.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "support/host/host_file.h"

#define BACKUP_SUFFIX ".orrery-backup"
#define FAILED_SUFFIX ".orrery-failed"

/*
 * A guest's output may hold any bytes, so only this extended attribute, the "stamp", tells an old
 * output, which may be overwritten, from a disk image. The stamp holds the size and time that the
 * run left the file with, and is empty until the run has ended.
 */
#define STAMP_ATTRIBUTE "user.orrery.output"

enum { STAMP_BYTES = 64, SUFFIXED_PATH_BYTES = PATH_MAX + 16 };

struct file_entry {
	struct file_entry *next;
	struct file_use use;
	int inherited; /* the descriptor that stands for the file, or -1 */
	int lock;      /* the descriptor that locks an output's regular file, or -1 */
	bool created, has_backup;
	bool extends_foreign_data; /* appends to data that no run wrote, so it gets no stamp */
	char *real_path;	   /* of a locked file; NULL if it has none, as when deleted */
	char path[];
};

static bool cannot_write(const char *path, struct error *err)
{
	return fail(err, "cannot write to %s: %s", path, strerror(errno));
}

static bool is_output(const struct file_entry *entry)
{
	return entry->use.mode != FILE_READ;
}

/* Looks the file up each time, since it may be created or replaced during the run. */
static bool identify(const struct file_entry *entry, struct stat *status)
{
	int result = entry->inherited >= 0
			     ? fstat(entry->inherited, status)
			     : stat(entry->real_path ? entry->real_path : entry->path, status);

	return result == 0 && (S_ISREG(status->st_mode) || S_ISBLK(status->st_mode));
}

static bool are_one_file(const struct file_entry *a, const struct file_entry *b)
{
	struct stat first, second;

	return identify(a, &first) && identify(b, &second) && is_same_inode(&first, &second);
}

static bool may_share(const struct file_entry *a, const struct file_entry *b)
{
	if (a->inherited >= 0 && b->inherited >= 0)
		return true;
	if (is_output(a) && is_output(b))
		return a->inherited < 0 && b->inherited < 0 && a->use.mode == FILE_EXTENDED &&
		       b->use.mode == FILE_EXTENDED;
	/* A snapshot is read whole and replaced whole, so a run may update its own. */
	return (!is_output(a) && !is_output(b)) ||
	       (a->use.type == FILE_SNAPSHOT && b->use.type == FILE_SNAPSHOT);
}

static bool check_uses(const struct file_set *set, const struct file_entry *entry,
		       struct error *err)
{
	for (const struct file_entry *other = set->first; other; other = other->next) {
		const struct file_entry *victim = is_output(entry) ? other : entry;
		const struct file_entry *output = is_output(entry) ? entry : other;

		if (!may_share(entry, other) && are_one_file(entry, other))
			return fail(err, "%s %s this run (%s); choose another name for %s",
				    output->inherited < 0 ? output->path : victim->path,
				    is_output(victim) ? "has another use in" : "is an input of",
				    victim->use.role, output->use.role);
	}
	return true;
}

static bool is_in_set(const struct file_set *set, const char *path)
{
	struct stat wanted, status;

	if (stat(path, &wanted) != 0)
		return false;
	for (const struct file_entry *entry = set->first; entry; entry = entry->next)
		if (identify(entry, &status) && is_same_inode(&wanted, &status))
			return true;
	return false;
}

static size_t make_stamp(int fd, char stamp[STAMP_BYTES])
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return (size_t)snprintf(stamp, STAMP_BYTES, "%lld %lld.%09ld", (long long)status.st_size,
				(long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/*
 * Checks the file's stamp. On a file system without extended attributes, a binary output may
 * replace any plain binary data.
 */
static bool was_written_by_a_run(int fd, enum file_type found, enum file_type written)
{
	char stamp[STAMP_BYTES], expected[STAMP_BYTES];
	ssize_t size = fgetxattr(fd, STAMP_ATTRIBUTE, stamp, sizeof(stamp));

	if (size < 0)
		return errno == ENOTSUP && written == FILE_BINARY &&
		       (found == FILE_BINARY || found == FILE_RAW_IMAGE);
	return !size ||
	       ((size_t)size == make_stamp(fd, expected) && !memcmp(stamp, expected, (size_t)size));
}

static bool lacks_magic(enum file_type type)
{
	return type == FILE_TEXT || type == FILE_BINARY;
}

static bool may_overwrite(int fd, enum file_type found, struct file_use use)
{
	if (found == FILE_TEXT || (found == FILE_BINARY && use.mode == FILE_EXTENDED))
		return true;
	return lacks_magic(use.type) ? was_written_by_a_run(fd, found, use.type)
				     : found == use.type;
}

static bool holds_foreign_data(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool is_foreign;

	if (fd < 0)
		return false;
	is_foreign = file_type_of(fd, path) == FILE_BINARY &&
		     !was_written_by_a_run(fd, FILE_BINARY, FILE_BINARY);
	close(fd);
	return is_foreign;
}

static bool needs_stamp(const struct file_entry *entry)
{
	return lacks_magic(entry->use.type) && !entry->extends_foreign_data;
}

static bool check_type(const char *path, struct file_use use, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	enum file_type found;
	bool allowed;

	if (fd < 0)
		return errno == ENOENT || cannot_write(path, err);
	found = file_type_of(fd, path);
	allowed = may_overwrite(fd, found, use);
	close(fd);
	return allowed || fail(err, "%s holds %s; remove it, or choose another name for %s", path,
			       file_type_name(found), use.role);
}

static void leave_stamp(const struct file_entry *entry)
{
	int fd = open(entry->real_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char stamp[STAMP_BYTES];

	if (fd < 0)
		return;
	if (file_type_of(fd, entry->path) == FILE_TEXT)
		fremovexattr(fd, STAMP_ATTRIBUTE);
	else
		fsetxattr(fd, STAMP_ATTRIBUTE, stamp, make_stamp(fd, stamp), 0);
	close(fd);
}

/*
 * The lock ends with the process, even a killed one. A file system without locks does not stop the
 * run. Fails also if another run has renamed the file to its backup since it was opened.
 */
static bool take_lock(const struct file_entry *entry, int fd, const char *path, struct error *err)
{
	if ((flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
	    !descriptor_is_file(fd, path))
		return fail(err,
			    "%s is in use by another run or device; choose another name for %s",
			    entry->path, entry->use.role);
	return true;
}

/* Opens the file, creating it if need be. An extended file is locked later, by file_set_extend. */
static bool lock(struct file_entry *entry, const char *path, struct error *err)
{
	bool missing = access(path, F_OK) != 0;
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);

	if (fd < 0)
		return cannot_write(entry->path, err);
	if (entry->use.mode != FILE_EXTENDED && !take_lock(entry, fd, path, err)) {
		close(fd);
		return false;
	}
	entry->lock = fd;
	entry->created = missing;
	return true;
}

static bool is_locked_by_set(const struct file_set *set, const struct file_entry *entry)
{
	for (const struct file_entry *other = set->first; other; other = other->next)
		if (other->lock >= 0 && descriptor_is_file(other->lock, entry->path))
			return true;
	return false;
}

static bool reserve(const struct file_set *set, struct file_entry *entry, struct error *err)
{
	struct stat status;
	bool exists = stat(entry->path, &status) == 0;

	if (exists && S_ISBLK(status.st_mode))
		return fail(err, "%s is a disk; choose another name for %s", entry->path,
			    entry->use.role);
	if (exists && S_ISDIR(status.st_mode))
		return fail(err, "cannot write to %s: %s", entry->path, strerror(EISDIR));
	if ((exists && !S_ISREG(status.st_mode)) || is_locked_by_set(set, entry))
		return true;
	if ((exists && !check_type(entry->path, entry->use, err)) || !lock(entry, entry->path, err))
		return false;
	entry->extends_foreign_data =
		entry->use.mode == FILE_EXTENDED && holds_foreign_data(entry->path);
	entry->real_path = realpath(entry->path, NULL);
	if (!entry->real_path && errno == ENOMEM)
		return fail_no_memory(err);
	/* A file that was just created can only now be compared with an input that was missing. */
	return !entry->created || check_uses(set, entry, err);
}

static bool holds_only_a_placeholder(const struct file_entry *entry, bool begun)
{
	struct stat status;

	return entry->created && (!begun || entry->use.mode == FILE_REPLACED) &&
	       descriptor_is_file(entry->lock, entry->path) && fstat(entry->lock, &status) == 0 &&
	       !status.st_size;
}

static void release(struct file_entry *entry, bool begun)
{
	if (holds_only_a_placeholder(entry, begun))
		unlink(entry->real_path ? entry->real_path : entry->path);
	else if (entry->real_path && needs_stamp(entry) &&
		 (begun || entry->use.mode == FILE_REPLACED))
		leave_stamp(entry);
	if (entry->lock >= 0)
		close(entry->lock);
	free(entry->real_path);
	free(entry);
}

static bool add(struct file_set *set, const char *path, int inherited, struct file_use use,
		struct error *err)
{
	size_t size = strlen(path) + 1;
	struct file_entry *entry = malloc(sizeof(*entry) + size);

	if (!entry)
		return fail_no_memory(err);
	*entry = (struct file_entry){
		.next = set->first, .use = use, .inherited = inherited, .lock = -1
	};
	memcpy(entry->path, path, size);
	if (check_uses(set, entry, err) &&
	    (!is_output(entry) || inherited >= 0 || reserve(set, entry, err))) {
		set->first = entry;
		return true;
	}
	release(entry, false);
	return false;
}

bool file_set_add(struct file_set *set, const char *path, struct file_use use, struct error *err)
{
	return !path ||
	       add(set, path, use.mode == FILE_READ ? -1 : descriptor_named(path), use, err);
}

bool file_set_add_input(struct file_set *set, const char *path, const char *role, struct error *err)
{
	return file_set_add(set, path, (struct file_use){ .role = role, .mode = FILE_READ }, err);
}

bool file_set_add_descriptor(struct file_set *set, int fd, struct file_use use, struct error *err)
{
	char name[32];

	snprintf(name, sizeof(name), "/dev/fd/%d", fd);
	return add(set, name, fd, use, err);
}

bool file_set_add_standard_streams(struct file_set *set, struct error *err)
{
	static const struct file_use uses[] = {
		[STDIN_FILENO] = { "standard input", FILE_READ, FILE_BINARY },
		[STDOUT_FILENO] = { "standard output", FILE_EXTENDED, FILE_BINARY },
		[STDERR_FILENO] = { "standard error", FILE_EXTENDED, FILE_TEXT },
	};

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (!file_set_add_descriptor(set, fd, uses[fd], err))
			return false;
	return true;
}

bool file_set_extend(const struct file_set *set, const char *path, struct error *err)
{
	for (const struct file_entry *entry = set->first; entry; entry = entry->next)
		if (entry->lock >= 0 && descriptor_is_file(entry->lock, path))
			return take_lock(entry, entry->lock, path, err);
	return true;
}

bool file_set_write(struct file_set *set, const char *path, struct file_use use,
		    content_writer *write_content, const void *content, struct error *err)
{
	struct file_entry *entry;
	bool written;

	if (!add(set, path, descriptor_named(path), use, err))
		return false;
	written = replace_file(path, write_content, content, err);
	entry = set->first;
	set->first = entry->next;
	release(entry, true);
	return written;
}

static const char *beside(const struct file_entry *entry, const char *suffix,
			  char path[SUFFIXED_PATH_BYTES])
{
	snprintf(path, SUFFIXED_PATH_BYTES, "%s%s", entry->real_path, suffix);
	return path;
}

/*
 * Whether to keep the file as the backup. An existing backup means that a run was killed and left
 * the file, so then only a recording with its end record replaces that backup.
 */
static bool deserves_backup(const char *path, const char *backup)
{
	enum file_ending ending = file_ending_of(path);

	return ending == FILE_END_PRESENT ||
	       (ending == FILE_END_UNKNOWN && access(backup, F_OK) != 0);
}

/* Renames the old file to the backup, so the new one can be read under its name as it grows. */
static bool back_up(const struct file_set *set, struct file_entry *entry, struct error *err)
{
	char backup[SUFFIXED_PATH_BYTES];
	int old = entry->lock;
	struct stat status;

	if (is_in_set(set, beside(entry, BACKUP_SUFFIX, backup)))
		return fail(err, "%.800s is needed for a backup; rename it", backup);
	if (!check_type(backup, entry->use, err))
		return false;
	if (fstat(old, &status) != 0 || !status.st_size ||
	    !deserves_backup(entry->real_path, backup)) {
		entry->has_backup = access(backup, F_OK) == 0;
		return true;
	}
	if (rename(entry->real_path, backup) != 0)
		return fail(err, "cannot keep a backup of %s: %s; remove or empty it", entry->path,
			    strerror(errno));
	if (!lock(entry, entry->real_path, err)) {
		(void)renameat2(AT_FDCWD, backup, AT_FDCWD, entry->real_path, RENAME_NOREPLACE);
		return false;
	}
	entry->has_backup = true;
	close(old);
	(void)fchmod(entry->lock, status.st_mode & ACCESSPERMS); /* fails on FAT, harmlessly */
	return true;
}

static bool is_open_for(const struct file_entry *entry, enum file_mode mode)
{
	return entry->lock >= 0 && entry->use.mode == mode;
}

bool file_set_begin(struct file_set *set, struct error *err)
{
	for (struct file_entry *entry = set->first; entry; entry = entry->next)
		if (is_open_for(entry, FILE_STREAMED) && entry->real_path &&
		    (entry->use.type == FILE_RECORDING || entry->use.type == FILE_INPUT_LOG) &&
		    !back_up(set, entry, err))
			return false;
	set->begun = true;
	for (const struct file_entry *entry = set->first; entry; entry = entry->next) {
		bool streamed = is_open_for(entry, FILE_STREAMED);

		if (streamed && ftruncate(entry->lock, 0) != 0)
			return cannot_write(entry->path, err);
		if ((streamed || is_open_for(entry, FILE_EXTENDED)) && needs_stamp(entry))
			fsetxattr(entry->lock, STAMP_ATTRIBUTE, "", 0, 0);
	}
	return true;
}

void file_set_commit(struct file_set *set)
{
	char path[SUFFIXED_PATH_BYTES];

	for (struct file_entry *entry = set->first; entry; entry = entry->next) {
		if (!entry->has_backup)
			continue;
		entry->has_backup = false;
		unlink(beside(entry, BACKUP_SUFFIX, path));
		if (!is_in_set(set, beside(entry, FAILED_SUFFIX, path)))
			unlink(path);
	}
}

void file_set_roll_back(struct file_set *set, struct error *err)
{
	char path[SUFFIXED_PATH_BYTES];

	for (struct file_entry *entry = set->first; entry; entry = entry->next) {
		struct error before = *err;
		bool kept_new;

		if (!entry->has_backup)
			continue;
		entry->has_backup = entry->created = false;
		kept_new = lseek(entry->lock, 0, SEEK_END) > 0 &&
			   !is_in_set(set, beside(entry, FAILED_SUFFIX, path)) &&
			   rename(entry->real_path, path) == 0;
		if (rename(beside(entry, BACKUP_SUFFIX, path), entry->real_path) == 0)
			error_set(err, "%s%s%s is as it was%s", before.message,
				  before.message[0] ? "; " : "", entry->path,
				  kept_new ? ", and this run's file ends in " FAILED_SUFFIX : "");
	}
}

void file_set_close(struct file_set *set)
{
	struct error ignored = { "" };

	file_set_roll_back(set, &ignored);
	while (set->first) {
		struct file_entry *entry = set->first;

		set->first = entry->next;
		release(entry, set->begun);
	}
}
