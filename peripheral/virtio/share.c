/*
 * A host folder, shared by 9P2000.L over virtio. The device turns a request's fids and names into
 * paths, and the server does the rest. A function that handles a request returns an errno or 0.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "peripheral/host/share/server.h"
#include "peripheral/virtio/fids.h"
#include "peripheral/virtio/virtio.h"
#include "support/base/digest.h"

enum { SHARE_DEVICE = 9, FEATURE_MOUNT_TAG = 1, MAX_TAG_BYTES = 64 };
enum { MAX_WALK_NAMES = 16, LOCK_GRANTED = 0, LOCK_IS_FREE = 2 };

struct virtio_share {
	struct virtio virtio;
	struct fids fids;
	uint64_t openings; /* counts the files that have been opened */
	uint8_t message[P9_MAX_MESSAGE];
};

struct transaction {
	struct virtio_share *share;
	struct share_call call; /* its `arguments` are the unread part of the request */
	uint32_t fid;		/* the first that the request names */
	char path[PATH_MAX], new_path[PATH_MAX];
	struct bytes reply;
};

static uint32_t take_u32(struct transaction *transaction)
{
	return (uint32_t)p9_take(&transaction->call.arguments, 4);
}

static int call_server(struct transaction *transaction)
{
	if (transaction->call.arguments.failed)
		return EINVAL;
	return share_server_call(transaction->share->virtio.dev.channel, &transaction->call,
				 &transaction->reply);
}

static int take_fid(struct transaction *transaction)
{
	const struct fid *fid;

	transaction->fid = take_u32(transaction);
	fid = fids_find(&transaction->share->fids, transaction->fid);
	if (!fid)
		return EBADF;
	snprintf(transaction->path, PATH_MAX, "%s", fid->path);
	transaction->call.handle = fid->handle;
	transaction->call.open_flags = fid->open_flags;
	return 0;
}

/* Extends a path by the request's next name. ".." is resolved here, and stops at the folder. */
static int take_name(struct transaction *transaction, char path[PATH_MAX])
{
	char name[PATH_MAX];
	char *last_slash = strrchr(path, '/');
	const size_t length = strlen(path);

	if (!p9_take_text(&transaction->call.arguments, name, sizeof(name)) || !name[0] ||
	    strchr(name, '/'))
		return EINVAL;
	if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
		if (name[1] && last_slash)
			*last_slash = '\0';
		return transaction->call.type == P9_WALK ? 0 : EINVAL;
	}
	if (length + 1 + strlen(name) >= PATH_MAX)
		return ENAMETOOLONG;
	path[length] = '/';
	memcpy(path + length + 1, name, strlen(name) + 1);
	return 0;
}

/* Takes the fid of a folder and a name in it. */
static int take_entry(struct transaction *transaction)
{
	const int error = take_fid(transaction);

	transaction->call.handle = 0;
	return error ? error : take_name(transaction, transaction->path);
}

static int negotiate(struct transaction *transaction)
{
	const uint32_t size = take_u32(transaction);
	char version[32];

	p9_take_text(&transaction->call.arguments, version, sizeof(version));
	fids_clear(&transaction->share->fids);
	p9_put(&transaction->reply, 4, min_u64(size, P9_MAX_MESSAGE));
	p9_put_text(&transaction->reply, strcmp(version, "9P2000.L") == 0 ? version : "unknown");
	return 0;
}

static int name_path(struct transaction *transaction, uint32_t fid)
{
	return fids_set(&transaction->share->fids, fid, transaction->path) ? 0 : EMFILE;
}

static int attach(struct transaction *transaction)
{
	const uint32_t fid = take_u32(transaction);
	int error;

	transaction->call.type = P9_WALK;
	snprintf(transaction->path, PATH_MAX, ".");
	error = call_server(transaction);
	return error ? error : name_path(transaction, fid);
}

/* A walk that fails after its first name is no error: its reply is short, and it sets no fid. */
static int walk(struct transaction *transaction)
{
	int error = take_fid(transaction);
	const uint32_t new_fid = take_u32(transaction);
	const uint64_t count = p9_take(&transaction->call.arguments, 2);

	if (error || count > MAX_WALK_NAMES || transaction->call.arguments.failed)
		return error ? error : EINVAL;
	transaction->call.handle = 0;
	p9_put(&transaction->reply, 2, count);
	for (uint8_t done = 0; done < count; done++) {
		error = take_name(transaction, transaction->path);
		error = error ? error : call_server(transaction);
		if (error && done && !transaction->reply.failed) {
			transaction->reply.data[0] = done;
			return 0;
		}
		if (error)
			return error;
	}
	return name_path(transaction, new_fid);
}

/* The handle depends on the path too, since a run that goes another way counts openings again. */
static int open_file(struct transaction *transaction)
{
	struct virtio_share *share = transaction->share;
	struct share_call *call = &transaction->call;
	int error = call->type == P9_LCREATE ? take_entry(transaction) : take_fid(transaction);
	struct fid *fid;

	if (error)
		return error;
	call->open_flags = take_u32(transaction);
	call->handle = digest_bytes(++share->openings << 32 | call->open_flags,
				    (const uint8_t *)call->path, strlen(call->path)) |
		       1;
	error = call_server(transaction);
	fid = error ? NULL : fids_set(&share->fids, transaction->fid, call->path);
	if (!fid)
		return error ? error : EMFILE;
	fid->handle = call->handle;
	fid->open_flags = call->open_flags;
	return 0;
}

/* The fid is given up even if its file cannot be removed. */
static int release(struct transaction *transaction)
{
	int error = take_fid(transaction);

	if (error)
		return error;
	if (transaction->call.type == P9_REMOVE)
		error = call_server(transaction);
	transaction->call.type = P9_CLUNK;
	if (transaction->call.handle)
		call_server(transaction);
	fids_remove(&transaction->share->fids, transaction->fid);
	return error;
}

static int use_file(struct transaction *transaction)
{
	const int error = take_fid(transaction);

	return error ? error : call_server(transaction);
}

static int use_entry(struct transaction *transaction)
{
	const int error = take_entry(transaction);

	return error ? error : call_server(transaction);
}

static int take_new_folder(struct transaction *transaction)
{
	const struct fid *fid = fids_find(&transaction->share->fids, take_u32(transaction));

	if (fid)
		snprintf(transaction->new_path, PATH_MAX, "%s", fid->path);
	return fid ? 0 : EBADF;
}

static int rename_file(struct transaction *transaction)
{
	int error = transaction->call.type == P9_RENAME ? take_fid(transaction)
							: take_entry(transaction);

	error = error ? error : take_new_folder(transaction);
	error = error ? error : take_name(transaction, transaction->new_path);
	error = error ? error : call_server(transaction);
	if (!error)
		fids_rename(&transaction->share->fids, transaction->path, transaction->new_path);
	return error;
}

static int link_file(struct transaction *transaction)
{
	int error = take_new_folder(transaction);

	error = error ? error : take_fid(transaction);
	error = error ? error : take_name(transaction, transaction->new_path);
	return error ? error : call_server(transaction);
}

/* The guest's kernel keeps its own processes apart, and the host's take no part in its locks. */
static int lock(struct transaction *transaction)
{
	const int error = take_fid(transaction);
	struct cursor *rest = &transaction->call.arguments;

	p9_take(rest, 1); /* the kind of lock */
	p9_put(&transaction->reply, 1,
	       transaction->call.type == P9_LOCK ? LOCK_GRANTED : LOCK_IS_FREE);
	if (transaction->call.type == P9_GETLOCK)
		bytes_append(&transaction->reply, rest->at, rest->left);
	return error;
}

static int handle(struct transaction *transaction)
{
	switch (transaction->call.type) {
	case P9_VERSION:
		return negotiate(transaction);
	case P9_ATTACH:
		return attach(transaction);
	case P9_WALK:
		return walk(transaction);
	case P9_FLUSH: /* no request is ever outstanding */
		return 0;
	case P9_LOPEN:
	case P9_LCREATE:
		return open_file(transaction);
	case P9_CLUNK:
	case P9_REMOVE:
		return release(transaction);
	case P9_READ:
	case P9_WRITE:
	case P9_READDIR:
	case P9_FSYNC:
	case P9_GETATTR:
	case P9_SETATTR:
	case P9_READLINK:
	case P9_STATFS:
		return use_file(transaction);
	case P9_SYMLINK:
	case P9_MKDIR:
	case P9_UNLINKAT:
		return use_entry(transaction);
	case P9_RENAME:
	case P9_RENAMEAT:
		return rename_file(transaction);
	case P9_LINK:
		return link_file(transaction);
	case P9_LOCK:
	case P9_GETLOCK:
		return lock(transaction);
	default:
		return EOPNOTSUPP;
	}
}

static bool write_reply(struct buffer_list *to, uint8_t type, const uint8_t *request,
			struct cursor fields)
{
	uint8_t header[P9_HEADER_BYTES] = { [4] = type + 1, request[5], request[6] };

	store_le32(header, (uint32_t)(sizeof(header) + fields.left));
	return sizeof(header) + fields.left <= to->left &&
	       buffers_write(to, header, sizeof(header)) &&
	       buffers_write(to, fields.at, fields.left);
}

static void share_serve(void *self, uint32_t queue, struct virtio_request *request)
{
	struct virtio_share *share = self;
	const uint8_t *message = share->message;
	const size_t size = min_u64(request->readable.left, sizeof(share->message));
	struct transaction transaction = { .share = share };
	uint8_t error_field[4];
	int error;

	(void)queue;
	if (size < P9_HEADER_BYTES || request->writable.left < P9_HEADER_BYTES) {
		request->problem = "a 9P message lacks its header, or the room for a reply";
		return;
	}
	buffers_read(&request->readable, share->message, size);
	transaction.call = (struct share_call){
		.type = message[4],
		.path = transaction.path,
		.new_path = transaction.new_path,
		.arguments = { .at = message + P9_HEADER_BYTES, .left = size - P9_HEADER_BYTES },
	};
	error = handle(&transaction);
	if (transaction.reply.failed)
		error = ENOMEM;
	if (error || !write_reply(&request->writable, message[4], message,
				  cursor_over(&transaction.reply))) {
		store_le32(error_field, (uint32_t)(error ? error : ENOBUFS));
		write_reply(&request->writable, P9_LERROR, message,
			    (struct cursor){ .at = error_field, .left = sizeof(error_field) });
	}
	bytes_free(&transaction.reply);
}

static void forget_fids(void *self)
{
	fids_clear(&((struct virtio_share *)self)->fids);
}

static void share_snapshot(void *self, struct snapshot *snapshot)
{
	fids_snapshot(&((struct virtio_share *)self)->fids, snapshot);
}

static bool share_open(void *self, const struct section *section, struct error *err)
{
	static const struct virtio_model model = { SHARE_DEVICE, 1, .serve = share_serve,
						   .reset = forget_fids };
	struct virtio *virtio = self;
	const struct setting *folder = section_setting(section, "folder");
	const char *tag = section_text(section, "tag", "host");
	const size_t length = strlen(tag);

	virtio_open(virtio, &model);
	if (!folder->text || !folder->text[0])
		return fail(err, "%s: virtio_9p.folder must name a folder", section->origin);
	if (!length || length > MAX_TAG_BYTES)
		return fail(err, "%s: virtio_9p.tag must have 1 to %d characters",
			    section_setting(section, "tag")->origin, MAX_TAG_BYTES);
	virtio->features = FEATURE_MOUNT_TAG;
	store_le32(virtio->config, (uint32_t)length);
	memcpy(virtio->config + 2, tag, length + 1);
	virtio->dev.channel = share_server_open(folder->text, section_flag(section, "read_only"),
						folder->origin, err);
	return virtio->dev.channel != NULL;
}

const struct device_type virtio_share_type = {
	VIRTIO_DEVICE,
	.section = { .name = "virtio_9p",
		     .repetition = SECTION_ADDS,
		     .keys = KEYS(DEVICE_KEYS, { TEXT_KEY("folder") }, { TEXT_KEY("tag") },
				  { FLAG_KEY("read_only", 0) }) },
	.size = sizeof(struct virtio_share),
	.open = share_open,
	.close = forget_fids,
	.snapshot = share_snapshot,
	.retained =
		(const struct field[]){ FIELD(struct virtio_share, openings), { .name = NULL } },
};
