#include "tools/machine/semihosting/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cpu/isa/abi.h"
#include "tools/machine/inspect/memory.h"

/* The start of struct stat, which is the same in newlib 2, 3 and 4, and its least size there. */
enum { STAT_MODE = 4, STAT_LINKS = 8, STAT_SIZE = 16, STAT_BYTES = 60 };

/* newlib's numbers are Linux's up to ERANGE. */
static uint32_t guest_errno(int64_t error)
{
	switch (error) {
	case ENOSYS:
		return 88;
	case ENAMETOOLONG:
		return 91;
	case ELOOP:
		return 92;
	case EDQUOT:
		return ENOSPC;
	default:
		return error <= ERANGE ? (uint32_t)error : EIO;
	}
}

/*
 * For tmpfile and tmpnam, newlib makes names such as /tmp//t1.0 of a process id and a count. Those
 * become hidden files of the folder.
 */
static void move_temporary_name(char *path)
{
	static const char folder[] = "/tmp/";
	char *name = strrchr(path, '/');
	int length = 0;

	if (strncmp(path, folder, strlen(folder)) == 0)
		sscanf(path + strlen(folder) - 1, "%*[/]t%*[0-9a-f].%*[0-9a-f]%n", &length);
	if (length && !path[strlen(folder) - 1 + (size_t)length]) {
		path[0] = '.';
		path[strlen(folder) - 1] = '-';
		memmove(path + strlen(folder), name + 1, strlen(name));
	}
}

static int read_path(const struct machine *machine, uint32_t address, char path[GUEST_PATH_BYTES])
{
	size_t size = inspect_read(machine, SPACE_DATA, address, path, GUEST_PATH_BYTES);

	if (!memchr(path, '\0', size))
		return size < GUEST_PATH_BYTES ? -EFAULT : -ENAMETOOLONG;
	move_temporary_name(path);
	return 0;
}

static struct guest_file *file_of(struct guest_files *files, uint32_t descriptor)
{
	const uint32_t index = descriptor - FIRST_FILE_DESCRIPTOR;

	return index < MAX_GUEST_FILES && files->open[index].serial ? &files->open[index] : NULL;
}

/* Standard input stays without a host, as it is without semihosting. */
static int refuse_descriptor(uint32_t descriptor)
{
	return descriptor < FIRST_FILE_DESCRIPTOR ? -ENOSYS : -EBADF;
}

static struct file_request request_for(const struct guest_file *file, enum file_operation operation)
{
	return (struct file_request){ operation, file->serial, file->flags, file->offset,
				      .path = file->path };
}

static int64_t outcome_of(struct file_reply reply)
{
	return reply.error ? -(int64_t)reply.error : reply.result;
}

static int64_t call_open(struct machine *machine, struct guest_files *files,
			 const uint32_t *arguments)
{
	struct guest_file opened = { files->last_serial % UINT32_MAX + 1, arguments[1], 0, "" };
	struct file_request request = request_for(&opened, HOST_OPEN);
	uint32_t descriptor = FIRST_FILE_DESCRIPTOR;
	int64_t result = read_path(machine, arguments[0], opened.path);

	while (file_of(files, descriptor))
		descriptor++;
	if (descriptor - FIRST_FILE_DESCRIPTOR == MAX_GUEST_FILES)
		return -EMFILE;
	request.amount = arguments[2];
	if (result == 0)
		result = outcome_of(file_server_call(machine->file_server, &request));
	if (result < 0)
		return result;
	files->last_serial = opened.serial;
	files->open[descriptor - FIRST_FILE_DESCRIPTOR] = opened;
	return descriptor;
}

static int64_t call_close(struct machine *machine, struct guest_files *files,
			  const uint32_t *arguments)
{
	struct guest_file *file = file_of(files, arguments[0]);
	struct file_request request;

	if (!file)
		return refuse_descriptor(arguments[0]);
	request = request_for(file, HOST_CLOSE);
	file_server_call(machine->file_server, &request);
	file->serial = 0;
	return 0;
}

static int64_t call_read(struct machine *machine, struct guest_files *files,
			 const uint32_t *arguments)
{
	struct guest_file *file = file_of(files, arguments[0]);
	uint32_t done = 0;

	if (!file)
		return refuse_descriptor(arguments[0]);
	while (done < arguments[2]) {
		struct file_request request = request_for(file, HOST_READ);
		struct file_reply reply;
		size_t size;

		request.amount = arguments[2] - done;
		reply = file_server_call(machine->file_server, &request);
		size = min_u64(reply.data.left, request.amount);
		if (!reply.error && inspect_write(machine, SPACE_DATA, arguments[1] + done,
						  reply.data.at, size) < size)
			reply.error = EFAULT;
		if (reply.error)
			return done ? done : outcome_of(reply);
		file->offset += (uint32_t)size;
		done += (uint32_t)size;
		if (size < MAX_TRANSFER)
			break;
	}
	return done;
}

/* libgloss sends standard output and standard error alike, with a CR before each newline. */
static void print(struct machine *machine, const uint8_t *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '\n')
			machine_print(machine, '\r');
		machine_print(machine, text[i]);
	}
}

static int64_t write_part(struct machine *machine, struct guest_file *file, struct cursor data)
{
	struct file_request request = request_for(file, HOST_WRITE);
	int64_t end;

	request.data = data;
	end = outcome_of(file_server_call(machine->file_server, &request));
	if (end >= 0)
		file->offset = (uint32_t)end;
	return end;
}

static int64_t call_write(struct machine *machine, struct guest_files *files,
			  const uint32_t *arguments)
{
	struct guest_file *file = file_of(files, arguments[0]);
	uint8_t part[MAX_TRANSFER];
	uint32_t done = 0;

	if (!file && arguments[0] >= FIRST_FILE_DESCRIPTOR)
		return -EBADF;
	while (done < min_u64(arguments[2], INT32_MAX)) {
		size_t size = inspect_read(machine, SPACE_DATA, arguments[1] + done, part,
					   min_u64(arguments[2] - done, sizeof(part)));
		int64_t result = size ? 0 : -EFAULT;

		if (size && file)
			result = write_part(machine, file,
					    (struct cursor){ .at = part, .left = size });
		if (result < 0)
			return done ? done : result;
		if (!file)
			print(machine, part, size);
		done += (uint32_t)size;
	}
	return done;
}

static int64_t call_lseek(struct machine *machine, struct guest_files *files,
			  const uint32_t *arguments)
{
	struct guest_file *file = file_of(files, arguments[0]);
	struct file_request request;
	int64_t from;

	if (!file)
		return refuse_descriptor(arguments[0]);
	request = request_for(file, HOST_STATUS);
	from = arguments[2] == SEEK_END
		       ? outcome_of(file_server_call(machine->file_server, &request))
	       : arguments[2] == SEEK_CUR ? file->offset
					  : 0;
	if (from < 0)
		return from;
	from += (int32_t)arguments[1];
	if (arguments[2] > SEEK_END || from < 0 || from > INT32_MAX)
		return -EINVAL;
	file->offset = (uint32_t)from;
	return from;
}

/* Times and owners are left 0, so that a run does not depend on them. */
static int64_t give_status(struct machine *machine, const struct file_request *request,
			   uint32_t address)
{
	struct file_reply reply = file_server_call(machine->file_server, request);
	uint8_t status[STAT_BYTES] = { [STAT_LINKS + 1] = 1 };

	if (reply.error)
		return outcome_of(reply);
	store_be32(status + STAT_MODE, cursor_at_most(&reply.data, UINT32_MAX));
	store_be32(status + STAT_SIZE, reply.result);
	return inspect_write(machine, SPACE_DATA, address, status, sizeof(status)) == sizeof(status)
		       ? 0
		       : -EFAULT;
}

static int64_t call_fstat(struct machine *machine, struct guest_files *files,
			  const uint32_t *arguments)
{
	const struct guest_file *file = file_of(files, arguments[0]);
	struct file_request request;

	if (!file)
		return refuse_descriptor(arguments[0]);
	request = request_for(file, HOST_STATUS);
	return give_status(machine, &request, arguments[1]);
}

static int64_t call_stat(struct machine *machine, struct guest_files *files,
			 const uint32_t *arguments)
{
	char path[GUEST_PATH_BYTES];
	int result = read_path(machine, arguments[0], path);

	(void)files;
	return result ? result
		      : give_status(machine, &(struct file_request){ HOST_STATUS, .path = path },
				    arguments[1]);
}

static int64_t call_unlink(struct machine *machine, struct guest_files *files,
			   const uint32_t *arguments)
{
	char path[GUEST_PATH_BYTES];
	int result = read_path(machine, arguments[0], path);

	(void)files;
	return result ? result
		      : outcome_of(file_server_call(
				machine->file_server,
				&(struct file_request){ HOST_UNLINK, .path = path }));
}

static int64_t call_link(struct machine *machine, struct guest_files *files,
			 const uint32_t *arguments)
{
	char path[GUEST_PATH_BYTES], new_path[GUEST_PATH_BYTES];
	struct file_request request = { HOST_LINK, .path = path,
					.data.at = (const uint8_t *)new_path };
	int result = read_path(machine, arguments[0], path);

	(void)files;
	if (result || (result = read_path(machine, arguments[1], new_path)))
		return result;
	request.data.left = strlen(new_path) + 1;
	return outcome_of(file_server_call(machine->file_server, &request));
}

const struct system_call system_calls[] = {
	{ "_open_r", call_open },   { "_close_r", call_close },
	{ "_read_r", call_read },   { "_write_r", call_write },
	{ "_lseek_r", call_lseek }, { "_fstat_r", call_fstat },
	{ "_stat_r", call_stat },   { "_unlink_r", call_unlink },
	{ "_link_r", call_link },   { NULL, NULL },
};

/* errno is the first member of the struct _reent. */
void system_call_run(const struct system_call *call, struct machine *machine,
		     struct guest_files *files)
{
	struct cpu *cpu = machine->cpu;
	const uint32_t arguments[] = { cpu_gpr(cpu, FIRST_ARGUMENT + 1),
				       cpu_gpr(cpu, FIRST_ARGUMENT + 2),
				       cpu_gpr(cpu, FIRST_ARGUMENT + 3) };
	const int64_t result = call->serve(machine, files, arguments);
	uint8_t error[4];

	cpu_set_gpr(cpu, RETURN_VALUE, result < 0 ? UINT32_MAX : (uint32_t)result);
	if (result >= 0)
		return;
	store_be32(error, guest_errno(-result));
	inspect_write(machine, SPACE_DATA, cpu_gpr(cpu, FIRST_ARGUMENT), error, sizeof(error));
}
