#include "cpu/translator/buffer.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static bool refuse(struct error *err)
{
	return fail(err, "the host gives no executable memory (%s)", strerror(errno));
}

/* The mapping is anonymous: a file, even one in memory, would count against the file size limit. */
bool code_buffer_open(struct code_buffer *buffer, size_t size, struct error *err)
{
	void *view = mmap(NULL, size, PROT_READ | PROT_EXEC,
			  MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (view == MAP_FAILED)
		return refuse(err);
	*buffer = (struct code_buffer){ .executable = view, .size = size };
	/* With an old size of 0, mremap maps the same shared pages a second time. */
	view = mremap(view, 0, size, MREMAP_MAYMOVE);
	if (view == MAP_FAILED)
		return refuse(err);
	buffer->writable = view;
	return mprotect(view, size, PROT_READ | PROT_WRITE) == 0 || refuse(err);
}

bool code_buffer_open_plain(struct code_buffer *buffer, size_t size, struct error *err)
{
	void *view = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (view == MAP_FAILED)
		return fail_no_memory(err);
	*buffer = (struct code_buffer){ view, view, size };
	return true;
}

void code_buffer_close(struct code_buffer *buffer)
{
	if (buffer->writable && buffer->writable != buffer->executable)
		munmap(buffer->writable, buffer->size);
	if (buffer->executable)
		munmap(buffer->executable, buffer->size);
	*buffer = (struct code_buffer){ 0 };
}
