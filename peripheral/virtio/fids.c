#include "peripheral/virtio/fids.h"

#include <limits.h>
#include <stdio.h>

enum { MAX_FIDS = 1 << 16 };

/* The index at which the fid is, or would be. */
static size_t index_of(const struct fids *fids, uint32_t number)
{
	size_t low = 0, high = fids->count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (fids->items[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct fid *fids_find(const struct fids *fids, uint32_t number)
{
	const size_t index = index_of(fids, number);

	return index < fids->count && fids->items[index].number == number ? &fids->items[index]
									  : NULL;
}

void fids_remove(struct fids *fids, uint32_t number)
{
	const size_t index = index_of(fids, number);

	if (index < fids->count && fids->items[index].number == number) {
		free(fids->items[index].path);
		vector_remove(fids, index);
	}
}

struct fid *fids_set(struct fids *fids, uint32_t number, const char *path)
{
	const size_t index = index_of(fids, number);
	char *copy = strdup(path);

	fids_remove(fids, number);
	if (copy && fids->count < MAX_FIDS &&
	    vector_insert(fids, index, (struct fid){ .number = number, .path = copy }))
		return &fids->items[index];
	free(copy);
	return NULL;
}

void fids_clear(struct fids *fids)
{
	for (size_t i = 0; i < fids->count; i++)
		free(fids->items[i].path);
	vector_free(fids);
}

/* A fid whose new path would be too long keeps the old one, which leads nowhere. */
void fids_rename(struct fids *fids, const char *from, const char *to)
{
	const size_t length = strlen(from);

	for (struct fid *fid = fids->items; fid < vector_end(fids); fid++) {
		char *path;

		if (strncmp(fid->path, from, length) != 0 ||
		    (fid->path[length] && fid->path[length] != '/') ||
		    strlen(to) + strlen(fid->path + length) >= PATH_MAX ||
		    asprintf(&path, "%s%s", to, fid->path + length) < 0)
			continue;
		free(fid->path);
		fid->path = path;
	}
}

static void encode(const struct fids *fids, struct bytes *to)
{
	for (const struct fid *fid = fids->items; fid < vector_end(fids); fid++) {
		bytes_put_number(to, fid->number);
		bytes_append(to, fid->path, strlen(fid->path) + 1);
		bytes_put_number(to, fid->open_flags);
		bytes_put_number(to, fid->handle);
	}
}

static bool decode(struct fids *fids, struct cursor from)
{
	fids_clear(fids);
	while (from.left) {
		const uint32_t number = cursor_u32(&from);
		const char *path = cursor_string(&from);
		struct fid *fid = strlen(path) < PATH_MAX ? fids_set(fids, number, path) : NULL;

		if (!fid)
			return false;
		fid->open_flags = cursor_u32(&from);
		fid->handle = cursor_number(&from);
	}
	return !from.failed;
}

void fids_snapshot(struct fids *fids, struct snapshot *snapshot)
{
	struct bytes encoded = { 0 };
	struct cursor list;

	if (!snapshot->loading) {
		encode(fids, &encoded);
		snapshot->to->failed |= encoded.failed;
	}
	list = cursor_over(&encoded);
	snapshot_bytes(snapshot, "fids", &list.at, &list.left, SIZE_MAX);
	if (snapshot_loaded(snapshot))
		snapshot_require(snapshot, decode(fids, list), "fids");
	bytes_free(&encoded);
}
