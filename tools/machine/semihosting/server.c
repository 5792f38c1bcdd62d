#include "tools/machine/semihosting/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/base/bits.h"
#include "support/host/folder.h"

struct file_server {
	struct folder folder; /* `fd` is negative if there is none */
	struct bytes arguments;
	uint32_t argument_count;
	/* The files that are open on the host. A file that was unlinked lives on only here. */
	struct open_file {
		uint32_t serial; /* 0 if the entry is free */
		int fd;
		char *path;
	} open[MAX_GUEST_FILES];
	struct bytes data; /* of the reply being made */
};

static void forget(struct open_file *file)
{
	if (file->serial)
		close(file->fd);
	free(file->path);
	*file = (struct open_file){ 0 };
}

static struct open_file *find_open(struct file_server *server, uint32_t serial)
{
	for (struct open_file *at = server->open; at < server->open + MAX_GUEST_FILES; at++)
		if (at->serial == serial)
			return at;
	return NULL;
}

/* Only files of a future that the run has left can fill the table, so any entry may go. */
static int open_file(struct file_server *server, const struct file_request *request, int flags)
{
	struct open_file *file = find_open(server, request->serial);
	int fd = folder_open_file(&server->folder, request->path,
				  (int)(request->flags & O_ACCMODE) | flags, request->amount);
	char *path = fd >= 0 ? strdup(request->path) : NULL;

	if (fd >= 0 && !path)
		close(fd);
	if (!path)
		return fd < 0 ? fd : -ENOMEM;
	file = file ? file : find_open(server, 0);
	file = file ? file : &server->open[request->serial % MAX_GUEST_FILES];
	forget(file);
	*file = (struct open_file){ request->serial, fd, path };
	return fd;
}

/* Opens the file again if the run has come from a snapshot, or back from after it was closed. */
static int descriptor_of(struct file_server *server, const struct file_request *request)
{
	const struct open_file *file = find_open(server, request->serial);

	return file && strcmp(file->path, request->path) == 0 ? file->fd
							      : open_file(server, request, 0);
}

/* Each function that serves a request returns its result, or the negative of an errno. */

static int64_t serve_read(struct file_server *server, int fd, const struct file_request *request)
{
	const size_t most = min_u64(request->amount, MAX_TRANSFER);
	uint8_t *room = bytes_reserve(&server->data, most + 1);
	ssize_t size = room ? pread(fd, room, most, request->offset) : -1;

	if (size < 0)
		return room ? -errno : -ENOMEM;
	server->data.size = (size_t)size;
	return size;
}

static int64_t serve_write(int fd, const struct file_request *request)
{
	off_t offset = request->flags & GUEST_APPEND ? lseek(fd, 0, SEEK_END) : request->offset;
	ssize_t size;

	if (offset + request->data.left > INT32_MAX)
		return -EFBIG;
	for (size_t done = 0; done < request->data.left; done += (size_t)size) {
		size = pwrite(fd, request->data.at + done, request->data.left - done,
			      offset + (off_t)done);
		if (size < 0)
			return -errno;
	}
	return offset + (off_t)request->data.left;
}

static int64_t serve_status(struct file_server *server, int fd, const struct file_request *request)
{
	struct stat status = { 0 };
	int result = request->serial ? (fstat(fd, &status) ? -errno : 0)
				     : folder_stat(&server->folder, request->path, true, &status);

	if (result < 0)
		return result;
	bytes_put_number(&server->data, status.st_mode);
	return status.st_size <= INT32_MAX ? status.st_size : -EFBIG;
}

static int64_t serve_names(const struct file_server *server, const struct file_request *request)
{
	struct cursor data = request->data;
	const char *name, *new_name = NULL;
	const bool links = request->operation == HOST_LINK;
	int parent = folder_open_parent(&server->folder, request->path, &name);
	int new_parent =
		links ? folder_open_parent(&server->folder, cursor_string(&data), &new_name)
		      : parent;
	int result = parent < 0 ? parent : new_parent;

	if (result >= 0)
		result = (links ? linkat(parent, name, new_parent, new_name, 0)
				: unlinkat(parent, name, 0))
				 ? -errno
				 : 0;
	if (parent >= 0)
		close(parent);
	if (links && new_parent >= 0)
		close(new_parent);
	return result;
}

static int64_t serve_open(struct file_server *server, const struct file_request *request)
{
	const uint32_t flags = request->flags;
	int fd = open_file(server, request,
			   (flags & GUEST_CREATE ? O_CREAT : 0) |
				   (flags & GUEST_TRUNCATE ? O_TRUNC : 0) |
				   (flags & GUEST_EXCLUSIVE ? O_EXCL : 0));

	return fd < 0 ? fd : 0;
}

static int64_t serve(struct file_server *server, const struct file_request *request)
{
	const enum file_operation operation = request->operation;
	int fd;

	if (operation == HOST_ARGUMENTS) {
		bytes_append(&server->data, server->arguments.data, server->arguments.size);
		return server->argument_count;
	}
	if (server->folder.fd < 0)
		return -EACCES;
	if (operation == HOST_OPEN)
		return serve_open(server, request);
	if (operation == HOST_UNLINK || operation == HOST_LINK)
		return serve_names(server, request);
	if (operation == HOST_CLOSE) {
		if (find_open(server, request->serial))
			forget(find_open(server, request->serial));
		return 0;
	}
	fd = request->serial ? descriptor_of(server, request) : 0;
	if (fd < 0)
		return fd;
	if (operation == HOST_STATUS)
		return serve_status(server, fd, request);
	return operation == HOST_READ ? serve_read(server, fd, request) : serve_write(fd, request);
}

static void answer(void *self, struct cursor encoded, struct bytes *reply)
{
	struct file_server *server = self;
	struct file_request request;
	int64_t result;

	request.operation = cursor_at_most(&encoded, HOST_LINK);
	request.serial = cursor_at_most(&encoded, UINT32_MAX);
	request.flags = cursor_at_most(&encoded, UINT32_MAX);
	request.offset = cursor_at_most(&encoded, UINT32_MAX);
	request.amount = cursor_at_most(&encoded, UINT32_MAX);
	request.path = cursor_string(&encoded);
	request.data = encoded;
	server->data.size = 0;
	result = serve(server, &request);
	bytes_put_number(reply, result < 0 ? (uint64_t)-result : 0);
	bytes_put_number(reply, result < 0 ? 0 : (uint64_t)result);
	if (server->data.size)
		bytes_append(reply, server->data.data, server->data.size);
	reply->failed |= server->data.failed;
}

static void close_server(void *self)
{
	struct file_server *server = self;

	for (size_t i = 0; i < MAX_GUEST_FILES; i++)
		forget(&server->open[i]);
	folder_close(&server->folder);
	bytes_free(&server->arguments);
	bytes_free(&server->data);
	free(server);
}

static bool keep_arguments(struct file_server *server, const struct semihosting_setup *setup,
			   const char *program, struct error *err)
{
	bytes_append(&server->arguments, program, strlen(program) + 1);
	for (size_t i = 0; i < setup->argument_count; i++)
		bytes_append(&server->arguments, setup->arguments[i],
			     strlen(setup->arguments[i]) + 1);
	server->argument_count = (uint32_t)setup->argument_count + 1;
	if (server->arguments.failed)
		return fail_no_memory(err);
	return server->arguments.size <= MAX_TRANSFER ||
	       fail(err, "the program's arguments cannot be over %d KiB long", MAX_TRANSFER >> 10);
}

struct channel *file_server_open(const struct semihosting_setup *setup, const char *program,
				 struct error *err)
{
	static const struct server_callbacks callbacks = { answer, close_server };
	struct file_server *server = calloc_or_fail(sizeof(*server), err);

	if (!server)
		return NULL;
	server->folder.fd = -1;
	if (keep_arguments(server, setup, program, err) &&
	    (!setup->folder || folder_open(&server->folder, setup->folder, "--dir", err)))
		return service_open(&callbacks, server, err);
	close_server(server);
	return NULL;
}

struct file_reply file_server_call(struct channel *server, const struct file_request *request)
{
	const uint32_t numbers[] = { request->operation, request->serial, request->flags,
				     request->offset, request->amount };
	const char *path = request->path ? request->path : "";
	struct bytes encoded = { 0 };
	struct file_reply reply;

	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
		bytes_put_number(&encoded, numbers[i]);
	bytes_append(&encoded, path, strlen(path) + 1);
	if (request->data.left)
		bytes_append(&encoded, request->data.at, request->data.left);
	reply.data = service_call(server, &encoded);
	bytes_free(&encoded);
	reply.error = (int)cursor_at_most(&reply.data, INT32_MAX);
	reply.result = cursor_at_most(&reply.data, INT32_MAX);
	if (reply.data.failed)
		reply.error = EIO;
	return reply;
}
