/* Run SQLite's own benchmark, speedtest1, in memory, on a system with no files or clock. */
#include <string.h>

#include "sqlite3.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

int speedtest1(int argc, char **argv);

static int no_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted)
{
	return SQLITE_CANTOPEN;
}

static int no_delete(sqlite3_vfs *vfs, const char *name, int sync)
{
	return SQLITE_IOERR_DELETE_NOENT;
}

static int no_randomness(sqlite3_vfs *vfs, int size, char *bytes)
{
	memset(bytes, 0, size);
	return size;
}

static int fixed_time(sqlite3_vfs *vfs, double *julian_day)
{
	*julian_day = 2460000.5;
	return SQLITE_OK;
}

int sqlite3_os_init(void)
{
	static sqlite3_vfs vfs = {
		.iVersion = 1,
		.szOsFile = 64,
		.mxPathname = 100,
		.zName = "none",
		.xOpen = no_open,
		.xDelete = no_delete,
		.xRandomness = no_randomness,
		.xCurrentTime = fixed_time,
	};

	return sqlite3_vfs_register(&vfs, 1);
}

int sqlite3_os_end(void)
{
	return SQLITE_OK;
}

int main(void)
{
	static char *argv[] = { "speedtest1", "--size", "3", "--verify", ":memory:", NULL };

	return speedtest1(sizeof argv / sizeof *argv - 1, argv);
}
