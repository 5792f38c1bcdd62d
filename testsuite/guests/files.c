/*
 * A newlib program for the tests of --dir. Its arguments are commands, each followed by its
 * operands. It prints what each gives, or why it failed.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char buffer[200000];

static int copy(const char *from, const char *to, const char *mode)
{
	FILE *in = fopen(from, "rb");
	FILE *out = in ? fopen(to, mode) : NULL;
	size_t size;

	while (out && (size = fread(buffer, 1, sizeof(buffer), in)))
		fwrite(buffer, 1, size, out);
	if (in)
		fclose(in);
	return out ? fclose(out) : -1;
}

/* Prints the file's last line by seeking, and keeps the file open while it counts for a while. */
static int tail(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		return -1;
	setvbuf(file, NULL, _IONBF, 0);
	fseek(file, -4, SEEK_END);
	for (volatile int i = 0; i < 300000; i++)
		continue;
	printf("%ld %s", ftell(file), fgets(buffer + 100, 100, file) ? buffer + 100 : "unread\n");
	return fclose(file);
}

/* Uses a file that has no name any more. With an empty path it is tmpfile's. */
static int scratch(const char *path)
{
	FILE *file = *path ? fopen(path, "w+") : tmpfile();

	if (!file)
		return -1;
	if (*path)
		remove(path);
	fputs("kept", file);
	rewind(file);
	puts(fgets(buffer, 100, file) ? buffer : "lost");
	return fclose(file);
}

static int size_of(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return -1;
	return printf("%s %ld\n", S_ISREG(status.st_mode) ? "file" : "other",
		      S_ISREG(status.st_mode) ? (long)status.st_size : 0);
}

/* Runs the command that `*words` starts with, and moves past its operands. */
static int run(char ***words)
{
	const char *command = *(*words)++;
	const char *operand = *(*words)++;

	if (strcmp(command, "copy") == 0 || strcmp(command, "append") == 0)
		return copy(operand, *(*words)++, command[0] == 'c' ? "wb" : "ab");
	if (strcmp(command, "rename") == 0)
		return link(operand, *(*words)++) ? -1 : unlink(operand);
	if (strcmp(command, "remove") == 0)
		return remove(operand);
	if (strcmp(command, "tail") == 0)
		return tail(operand);
	if (strcmp(command, "scratch") == 0)
		return scratch(operand);
	if (strcmp(command, "size") == 0)
		return size_of(operand);
	return printf("%s [%s]\n", command, operand);
}

int main(int argc, char **argv)
{
	int failures = 0;

	for (char **words = argv + 1; argc && *words;) {
		if (run(&words) < 0) {
			puts(strerror(errno));
			failures++;
		}
	}
	return failures;
}
