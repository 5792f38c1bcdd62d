/* A function that carries out a request returns the negative of an errno if it fails. */
#include "peripheral/host/share/server.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "support/base/bits.h"
#include "support/host/channel/service.h"
#include "support/host/folder.h"

/* The protocol's own values, which need not be the host's. */
enum { OPEN_ACCESS = 3, OPEN_EXCLUSIVE = 0200, OPEN_TRUNCATE = 01000, OPEN_APPEND = 02000 };
enum { QID_FOLDER = 0x80, QID_LINK = 2, QID_BYTES = 13, UNLINK_FOLDER = 0x200 };
enum { BASIC_ATTRIBUTES = 0x7ff, FILE_SYSTEM_TYPE = 0x01021997 };
enum { SET_MODE = 1, SET_SIZE = 8, SET_ATIME = 0x10, SET_MTIME = 0x20 };
enum { ATIME_IS_GIVEN = 0x80, MTIME_IS_GIVEN = 0x100 };

/* Beyond this many, the file that was used longest ago is closed, and opened again when needed. */
enum { KEPT_FILES = 256 };

struct share_server {
	struct folder folder;
	bool is_read_only;
	uint64_t uses;
	struct kept_file {
		uint64_t handle; /* 0 if the entry is free */
		uint64_t last_use;
		int fd;
	} files[KEPT_FILES];
};

struct job {
	struct share_server *server;
	struct share_call call;
	struct bytes *reply;
	/* The folders that hold `path` and `new_path`, if the operation asks for them. */
	struct place {
		int folder;
		const char *name;
	} place, new_place;
};

static int checked(long result)
{
	return result < 0 ? -errno : (int)result;
}

static uint64_t argument(struct job *job, size_t width)
{
	return p9_take(&job->call.arguments, width);
}

/* Open files */

static struct kept_file *find_kept(const struct job *job)
{
	struct kept_file *files = job->server->files;

	for (size_t i = 0; job->call.handle && i < KEPT_FILES; i++)
		if (files[i].handle == job->call.handle)
			return &files[i];
	return NULL;
}

static void close_kept(struct kept_file *file)
{
	if (file && file->handle) {
		close(file->fd);
		*file = (struct kept_file){ 0 };
	}
}

static int open_and_keep(struct job *job, int more_flags, mode_t mode)
{
	static const int access_modes[] = { O_RDONLY, O_WRONLY, O_RDWR, O_RDONLY };
	struct share_server *server = job->server;
	struct kept_file *oldest = server->files;
	const int flags = access_modes[job->call.open_flags & OPEN_ACCESS] | more_flags;
	int fd;

	if (server->is_read_only && flags != O_RDONLY)
		return -EROFS;
	close_kept(find_kept(job));
	fd = folder_open_file(
		&server->folder, job->call.path,
		flags | O_NOFOLLOW | (job->call.open_flags & OPEN_APPEND ? O_APPEND : 0), mode);
	if (fd < 0)
		return fd;
	for (struct kept_file *at = server->files; at < server->files + KEPT_FILES; at++)
		if (at->last_use < oldest->last_use)
			oldest = at;
	close_kept(oldest);
	*oldest = (struct kept_file){ job->call.handle, ++server->uses, fd };
	return fd;
}

static int open_fd(struct job *job)
{
	struct kept_file *kept = find_kept(job);

	if (!kept)
		return job->call.handle ? open_and_keep(job, 0, 0) : -EBADF;
	kept->last_use = ++job->server->uses;
	return kept->fd;
}

static int get_status(const struct job *job, struct stat *status)
{
	const struct kept_file *kept = find_kept(job);

	return kept ? checked(fstat(kept->fd, status))
		    : folder_stat(&job->server->folder, job->call.path, false, status);
}

static void put_qid(struct bytes *to, mode_t mode, uint64_t inode)
{
	p9_put(to, 1, S_ISDIR(mode) ? QID_FOLDER : S_ISLNK(mode) ? QID_LINK : 0);
	p9_put(to, 4, 0); /* version */
	p9_put(to, 8, inode);
}

static int tell_qid(struct job *job)
{
	struct stat status;
	const int result = get_status(job, &status);

	if (result == 0)
		put_qid(job->reply, status.st_mode, status.st_ino);
	return result;
}

static int open_file(struct job *job)
{
	const uint32_t flags = job->call.open_flags;
	const int creation = O_CREAT | (flags & OPEN_EXCLUSIVE ? O_EXCL : 0);
	int result = open_and_keep(job,
				   (job->call.type == P9_LCREATE ? creation : 0) |
					   (flags & OPEN_TRUNCATE ? O_TRUNC : 0),
				   (mode_t)argument(job, 4));

	if (result >= 0)
		result = tell_qid(job);
	p9_put(job->reply, 4, 0); /* the message's size alone limits a transfer */
	return result;
}

static int close_file(struct job *job)
{
	close_kept(find_kept(job));
	return 0;
}

static int read_file(struct job *job)
{
	const off_t offset = (off_t)argument(job, 8);
	const size_t count = min_u64(argument(job, 4), P9_MAX_DATA);
	uint8_t *room = bytes_reserve(job->reply, 4 + count);
	const int fd = room ? open_fd(job) : -ENOMEM;
	const int size = fd < 0 ? fd : checked(pread(fd, room + 4, count, offset));

	if (size >= 0) {
		store_le32(room, (uint32_t)size);
		job->reply->size += 4 + (size_t)size;
	}
	return size;
}

static int write_file(struct job *job)
{
	const off_t offset = (off_t)argument(job, 8);
	const size_t count = argument(job, 4);
	const uint8_t *data = cursor_take(&job->call.arguments, count);
	const int fd = data ? open_fd(job) : -EINVAL;
	const int size = fd < 0 ? fd : checked(pwrite(fd, data, count, offset));

	p9_put(job->reply, 4, (uint32_t)size);
	return size;
}

static int sync_file(struct job *job)
{
	const int fd = open_fd(job);

	return fd < 0 ? fd : checked(fsync(fd));
}

/* An entry's offset is the host's own for the next one, so no position needs to be kept. */
static int read_folder(struct job *job)
{
	const off_t offset = (off_t)argument(job, 8);
	const size_t room = min_u64(argument(job, 4), P9_MAX_DATA);
	const int fd = open_fd(job);
	_Alignas(struct dirent64) char entries[1 << 13] = { 0 };
	struct bytes list = { 0 };
	int size;

	if (fd < 0)
		return fd;
	size = checked(lseek(fd, offset, SEEK_SET) < 0 ? -1
						       : getdents64(fd, entries, sizeof(entries)));
	for (int at = 0; at < size;) {
		const struct dirent64 *entry = (const void *)(entries + at);

		if (list.size + QID_BYTES + 8 + 1 + 2 + strlen(entry->d_name) > room)
			break;
		put_qid(&list, DTTOIF(entry->d_type), entry->d_ino);
		p9_put(&list, 8, (uint64_t)entry->d_off);
		p9_put(&list, 1, entry->d_type);
		p9_put_text(&list, entry->d_name);
		at += entry->d_reclen;
	}
	p9_put(job->reply, 4, list.size);
	bytes_append(job->reply, list.data, list.size);
	size = list.failed ? -ENOMEM : size;
	bytes_free(&list);
	return size;
}

/* Attributes */

static void put_time(struct bytes *to, struct timespec time)
{
	p9_put(to, 8, (uint64_t)time.tv_sec);
	p9_put(to, 8, (uint64_t)time.tv_nsec);
}

static int get_attributes(struct job *job)
{
	struct bytes *reply = job->reply;
	struct stat status;
	const int result = get_status(job, &status);

	if (result < 0)
		return result;
	p9_put(reply, 8, BASIC_ATTRIBUTES);
	put_qid(reply, status.st_mode, status.st_ino);
	p9_put(reply, 4, status.st_mode);
	p9_put(reply, 4, status.st_uid);
	p9_put(reply, 4, status.st_gid);
	p9_put(reply, 8, status.st_nlink);
	p9_put(reply, 8, status.st_rdev);
	p9_put(reply, 8, (uint64_t)status.st_size);
	p9_put(reply, 8, (uint64_t)status.st_blksize);
	p9_put(reply, 8, (uint64_t)status.st_blocks);
	put_time(reply, status.st_atim);
	put_time(reply, status.st_mtim);
	put_time(reply, status.st_ctim);
	bytes_append(reply, (uint64_t[4]){ 0 }, sizeof(uint64_t[4])); /* birth, and two versions */
	return 0;
}

static struct timespec take_time(struct job *job, bool is_set, bool is_given)
{
	struct timespec time = { .tv_sec = (time_t)argument(job, 8) };

	time.tv_nsec = (long)argument(job, 8);
	if (!is_set || !is_given)
		time.tv_nsec = is_set ? UTIME_NOW : UTIME_OMIT;
	return time;
}

static int set_size(struct job *job, off_t size)
{
	const struct kept_file *kept = find_kept(job);
	int fd, result;

	if (kept && job->call.open_flags & OPEN_ACCESS)
		return checked(ftruncate(kept->fd, size));
	fd = folder_open_file(&job->server->folder, job->call.path, O_WRONLY | O_NOFOLLOW, 0);
	if (fd < 0)
		return fd;
	result = checked(ftruncate(fd, size));
	close(fd);
	return result;
}

/* Files stay the user's own, whatever owner the guest asks for, and get no set-id bits. */
static int set_attributes(struct job *job)
{
	const struct kept_file *kept = find_kept(job);
	const struct place *place = &job->place;
	const uint64_t wanted = argument(job, 4);
	const mode_t mode = argument(job, 4) & ACCESSPERMS;
	struct timespec times[2];
	int result = 0;
	off_t size;

	argument(job, 8); /* the owner and the group */
	size = (off_t)argument(job, 8);
	times[0] = take_time(job, wanted & SET_ATIME, wanted & ATIME_IS_GIVEN);
	times[1] = take_time(job, wanted & SET_MTIME, wanted & MTIME_IS_GIVEN);
	if (job->call.arguments.failed)
		return -EINVAL;
	if (wanted & SET_SIZE)
		result = set_size(job, size);
	if (result == 0 && wanted & SET_MODE)
		result = checked(
			kept ? fchmod(kept->fd, mode)
			     : fchmodat(place->folder, place->name, mode, AT_SYMLINK_NOFOLLOW));
	if (result == 0 && wanted & (SET_ATIME | SET_MTIME))
		result = checked(
			kept ? futimens(kept->fd, times)
			     : utimensat(place->folder, place->name, times, AT_SYMLINK_NOFOLLOW));
	return result;
}

static int describe_file_system(struct job *job)
{
	struct statfs status;

	if (fstatfs(job->server->folder.fd, &status) != 0)
		return -errno;
	p9_put(job->reply, 4, FILE_SYSTEM_TYPE);
	p9_put(job->reply, 4, (uint64_t)status.f_bsize);
	p9_put(job->reply, 8, status.f_blocks);
	p9_put(job->reply, 8, status.f_bfree);
	p9_put(job->reply, 8, status.f_bavail);
	p9_put(job->reply, 8, status.f_files);
	p9_put(job->reply, 8, status.f_ffree);
	p9_put(job->reply, 8, 0); /* its id */
	p9_put(job->reply, 4, NAME_MAX);
	return 0;
}

/* Names. None of these calls follows a link that is the last name. */

static int read_link(struct job *job)
{
	char target[PATH_MAX] = "";
	const int result =
		checked(readlinkat(job->place.folder, job->place.name, target, sizeof(target) - 1));

	p9_put_text(job->reply, target);
	return result;
}

static int make_symbolic_link(struct job *job)
{
	char target[PATH_MAX];

	if (!p9_take_text(&job->call.arguments, target, sizeof(target)))
		return -EINVAL;
	return symlinkat(target, job->place.folder, job->place.name) == 0 ? tell_qid(job) : -errno;
}

static int make_folder(struct job *job)
{
	const mode_t mode = argument(job, 4) & ACCESSPERMS;

	return mkdirat(job->place.folder, job->place.name, mode) == 0 ? tell_qid(job) : -errno;
}

static int make_link(struct job *job)
{
	return checked(linkat(job->place.folder, job->place.name, job->new_place.folder,
			      job->new_place.name, 0));
}

static int rename_file(struct job *job)
{
	return checked(renameat(job->place.folder, job->place.name, job->new_place.folder,
				job->new_place.name));
}

static int unlink_file(struct job *job)
{
	const int flags = argument(job, 4) & UNLINK_FOLDER ? AT_REMOVEDIR : 0;

	return checked(unlinkat(job->place.folder, job->place.name, flags));
}

static int remove_file(struct job *job)
{
	const int result = checked(unlinkat(job->place.folder, job->place.name, 0));

	return result == -EISDIR
		       ? checked(unlinkat(job->place.folder, job->place.name, AT_REMOVEDIR))
		       : result;
}

static const struct operation {
	int (*run)(struct job *job);
	bool changes_folder, needs_place;
} operations[] = {
	[P9_WALK] = { .run = tell_qid },
	[P9_LOPEN] = { .run = open_file },
	[P9_CLUNK] = { .run = close_file },
	[P9_READ] = { .run = read_file },
	[P9_READDIR] = { .run = read_folder },
	[P9_FSYNC] = { .run = sync_file },
	[P9_GETATTR] = { .run = get_attributes },
	[P9_STATFS] = { .run = describe_file_system },
	[P9_READLINK] = { read_link, .needs_place = true },
	[P9_LCREATE] = { open_file, .changes_folder = true },
	[P9_WRITE] = { write_file, .changes_folder = true },
	[P9_SETATTR] = { set_attributes, true, true },
	[P9_SYMLINK] = { make_symbolic_link, true, true },
	[P9_MKDIR] = { make_folder, true, true },
	[P9_LINK] = { make_link, true, true },
	[P9_RENAME] = { rename_file, true, true },
	[P9_RENAMEAT] = { rename_file, true, true },
	[P9_UNLINKAT] = { unlink_file, true, true },
	[P9_REMOVE] = { remove_file, true, true },
};

/* `folder` is the negative of an errno on failure. */
static struct place find_place(const struct folder *folder, const char *path)
{
	struct place place = { .name = "." };

	place.folder = strcmp(path, ".") == 0 ? checked(fcntl(folder->fd, F_DUPFD_CLOEXEC, 0))
					      : folder_open_parent(folder, path, &place.name);
	return place;
}

static int run_in_places(struct job *job, const struct operation *operation)
{
	const struct folder *folder = &job->server->folder;
	int result;

	/* An open file's attributes can be set even after its folder has gone. */
	job->place = find_place(
		folder, job->call.type == P9_SETATTR && find_kept(job) ? "." : job->call.path);
	if (job->place.folder < 0)
		return job->place.folder;
	job->new_place = find_place(folder, job->call.new_path[0] ? job->call.new_path : ".");
	result = job->new_place.folder < 0 ? job->new_place.folder : operation->run(job);
	close(job->place.folder);
	if (job->new_place.folder >= 0)
		close(job->new_place.folder);
	return result;
}

static int run(struct job *job)
{
	const struct operation *operation = &operations[job->call.type];

	if (!operation->run)
		return -EOPNOTSUPP;
	if (operation->changes_folder && job->server->is_read_only)
		return -EROFS;
	return operation->needs_place ? run_in_places(job, operation) : operation->run(job);
}

/* The answer is an errno or 0, and then the reply's fields. */
static void answer(void *self, struct cursor request, struct bytes *reply)
{
	struct bytes fields = { 0 };
	struct job job = { .server = self, .reply = &fields };
	int result;

	job.call.type = cursor_at_most(&request, ARRAY_LENGTH(operations) - 1);
	job.call.path = cursor_string(&request);
	job.call.new_path = cursor_string(&request);
	job.call.handle = cursor_number(&request);
	job.call.open_flags = cursor_u32(&request);
	job.call.arguments = request;
	result = run(&job);
	result = fields.failed ? -ENOMEM : result;
	bytes_put_number(reply, result < 0 ? (uint64_t)-result : 0);
	if (result >= 0)
		bytes_append(reply, fields.data, fields.size);
	bytes_free(&fields);
}

static void close_server(void *self)
{
	struct share_server *server = self;

	for (size_t i = 0; i < KEPT_FILES; i++)
		close_kept(&server->files[i]);
	folder_close(&server->folder);
	free(server);
}

struct channel *share_server_open(const char *folder, bool is_read_only, const char *origin,
				  struct error *err)
{
	static const struct server_callbacks callbacks = { answer, close_server };
	struct share_server *server = calloc_or_fail(sizeof(*server), err);

	if (!server)
		return NULL;
	server->is_read_only = is_read_only;
	if (folder_open(&server->folder, folder, origin, err))
		return service_open(&callbacks, server, err);
	close_server(server);
	return NULL;
}

int share_server_call(struct channel *server, const struct share_call *call, struct bytes *reply)
{
	struct bytes request = { 0 };
	struct cursor answer;
	int error;

	bytes_put_number(&request, call->type);
	bytes_append(&request, call->path, strlen(call->path) + 1);
	bytes_append(&request, call->new_path, strlen(call->new_path) + 1);
	bytes_put_number(&request, call->handle);
	bytes_put_number(&request, call->open_flags);
	bytes_append(&request, call->arguments.at, call->arguments.left);
	answer = service_call(server, &request);
	bytes_free(&request);
	error = (int)cursor_at_most(&answer, INT_MAX);
	bytes_append(reply, answer.at, answer.left);
	return answer.failed ? EIO : error;
}
