// Prints messages and the progress bar on standard error.
#include "base/console.h"

#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define FIRST_SHOWN_MS 400
#define REDRAWN_MS 100
#define BAR_COLUMNS 24

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t next_drawing_ms;
static bool bar_is_shown;

static bool is_capable_terminal(int fd)
{
	return isatty(fd) && !text_equal(getenv("TERM"), "dumb");
}

unsigned terminal_width(int fd)
{
	struct winsize size;
	const char *columns = getenv("COLUMNS");
	if (columns && strtol(columns, NULL, 10) > 0)
		return (unsigned)strtol(columns, NULL, 10);
	return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool terminal_has_colour(int fd)
{
	const char *no_colour = getenv("NO_COLOR");
	return is_capable_terminal(fd) && !(no_colour && *no_colour);
}

void console_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	FP_AUTO_FREE char *message = fp_vformat(format, arguments);
	va_end(arguments);
	FP_AUTO_FREE char *printable = text_printable(message);
	progress_clear();
	fprintf(stderr, "fieldprof: %s\n", printable);
}

static void draw_bar(const char *activity, uint64_t done, uint64_t total)
{
	fprintf(stderr, "\r\033[K%s ", activity);
	if (total) {
		double share = done < total ? (double)done / (double)total : 1;
		for (int column = 0; column < BAR_COLUMNS; column++)
			fputs(column < share * BAR_COLUMNS ? "█" : "░", stderr);
		fprintf(stderr, " %3.0f%%", share * 100);
	}
	bar_is_shown = true;
}

void progress_show(const char *activity, uint64_t done, uint64_t total)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
	pthread_mutex_lock(&lock);
	if (!next_drawing_ms)
		next_drawing_ms = is_capable_terminal(STDERR_FILENO) ? now_ms + FIRST_SHOWN_MS : INT64_MAX;
	if (now_ms >= next_drawing_ms) {
		next_drawing_ms = now_ms + REDRAWN_MS;
		draw_bar(activity, done, total);
	}
	pthread_mutex_unlock(&lock);
}

void progress_clear(void)
{
	pthread_mutex_lock(&lock);
	if (bar_is_shown)
		fputs("\r\033[K", stderr);
	bar_is_shown = false;
	pthread_mutex_unlock(&lock);
}
