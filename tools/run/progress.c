#include "tools/run/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define SILENCE_BEFORE 1.5
#define INTERVAL 0.25
#define SILENCE_BEFORE_WAITING 0.4

void progress_start(struct progress *progress, FILE *stream)
{
	if (isatty(fileno(stream)))
		*progress = (struct progress){ .terminal = stream, .due = SILENCE_BEFORE };
}

/* One less than the terminal's width, since a line that wraps could not be erased. */
static int usable_columns(int fd)
{
	struct winsize size;

	return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : 79;
}

static void note_silence(struct progress *progress, double seconds)
{
	if (progress->guest_wrote) {
		progress->quiet_since = seconds;
		progress->due = seconds + SILENCE_BEFORE;
	}
	progress->guest_wrote = false;
}

/* The cursor is saved and restored, so that what is typed appears where it should. */
void progress_wait(struct progress *progress, double seconds)
{
	note_silence(progress, seconds);
	progress->due = seconds + SILENCE_BEFORE;
	if (!progress->terminal || progress->says_waiting ||
	    seconds < progress->quiet_since + SILENCE_BEFORE_WAITING)
		return;
	progress_erase(progress);
	fputs("\0337\033[2m[sim: the guest is waiting for input]\033[m\0338", progress->terminal);
	progress->says_waiting = true;
}

void progress_update(struct progress *progress, double seconds, uint64_t instructions,
		     uint64_t cycles)
{
	double millions = (double)instructions * 1e-6;
	char line[128];

	note_silence(progress, seconds);
	if (progress->says_waiting && seconds >= progress->due)
		progress_erase(progress);
	if (!progress->terminal || progress->mid_line || seconds < progress->due)
		return;
	progress->due = seconds + INTERVAL;
	snprintf(line, sizeof(line), "sim: %.0f s, %.1f M instructions, %.1f M cycles, %.0f MIPS",
		 seconds, millions, (double)cycles * 1e-6, millions / seconds);
	fprintf(progress->terminal, "\r%.*s\033[K", usable_columns(fileno(progress->terminal)),
		line);
	progress->shown = true;
}

void progress_erase(struct progress *progress)
{
	if (progress->shown)
		fputs("\r\033[K", progress->terminal);
	else if (progress->says_waiting)
		fputs("\033[K", progress->terminal);
	progress->shown = progress->says_waiting = false;
}

void progress_yield(void *self, uint8_t last_byte)
{
	struct progress *progress = self;

	progress_erase(progress);
	progress->guest_wrote = true;
	progress->mid_line = last_byte != '\n';
}

bool progress_clear_line(void *self)
{
	struct progress *progress = self;
	bool mid_line = progress->mid_line;

	progress_erase(progress);
	progress->mid_line = false;
	return mid_line;
}
