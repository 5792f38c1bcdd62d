/* The files that a 9P client holds, by its numbers for them. They are a part of the guest's state.
 */
#ifndef PERIPHERAL_VIRTIO_FIDS_H
#define PERIPHERAL_VIRTIO_FIDS_H

#include "support/base/snapshot.h"

struct fid {
	uint32_t number, open_flags;
	uint64_t handle; /* see struct share_call; 0 unless the file is open */
	char *path;
};

struct fids {
	VECTOR_MEMBERS(struct fid); /* sorted by number */
};

/* The result lasts until a fid is added or removed. */
struct fid *fids_find(const struct fids *fids, uint32_t number);

/* Adds a fid that is not open, in place of any of that number. NULL if there is no room. */
struct fid *fids_set(struct fids *fids, uint32_t number, const char *path);
void fids_remove(struct fids *fids, uint32_t number);
void fids_clear(struct fids *fids);

/* Follows the renaming of a file or a folder. `from` must not be a fid's own string. */
void fids_rename(struct fids *fids, const char *from, const char *to);

void fids_snapshot(struct fids *fids, struct snapshot *snapshot);

#endif
