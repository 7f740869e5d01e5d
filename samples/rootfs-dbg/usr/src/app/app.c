// A robot's control loop with two planted slow spots: a median filter that sorts by insertion, and a planner that
// measures every cell of its path against every obstacle.
#include <pthread.h>
#include <stdint.h>
#include <sys/prctl.h>

#define KEPT_APART __attribute__((noipa)) // NOLINT(clang-diagnostic-unknown-attributes): built with GCC

enum { BEAMS = 720, WINDOW = 41, OBSTACLES = 400, PATH_CELLS = 600 };

struct point {
	int x, y;
};

static volatile int64_t steering, nearest;

static inline int next_random(uint32_t *state)
{
	*state = *state * 1664525 + 1013904223;
	return (int)(*state >> 20);
}

KEPT_APART static void read_scan(int *ranges, uint32_t *noise)
{
	for (int beam = 0; beam < BEAMS + WINDOW; beam++)
		ranges[beam] = next_random(noise);
}

KEPT_APART static int median(const int *values)
{
	int sorted[WINDOW];
	for (int i = 0; i < WINDOW; i++) {
		int at = i;
		for (; at > 0 && sorted[at - 1] > values[i]; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = values[i];
	}
	return sorted[WINDOW / 2];
}

KEPT_APART static void filter_scan(const int *ranges)
{
	for (int beam = 0; beam < BEAMS; beam++)
		nearest = median(ranges + beam);
}

static void *run_lidar(void *unused)
{
	static int ranges[BEAMS + WINDOW];
	uint32_t noise = 1;
	prctl(PR_SET_NAME, "lidar");
	for (;;) {
		read_scan(ranges, &noise);
		filter_scan(ranges);
	}
	return unused;
}

static inline int squared_distance(struct point a, struct point b)
{
	return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

KEPT_APART static int clearance(struct point cell, const struct point *obstacles)
{
	int least = INT32_MAX;
	for (int i = 0; i < OBSTACLES; i++) {
		int distance = squared_distance(cell, obstacles[i]);
		if (distance < least)
			least = distance;
	}
	return least;
}

KEPT_APART static void plan_path(const struct point *obstacles)
{
	for (int step = 0; step < PATH_CELLS; step++)
		steering += clearance((struct point){step, step / 2}, obstacles);
}

KEPT_APART static void update_map(struct point *obstacles, uint32_t *noise)
{
	for (int i = 0; i < OBSTACLES; i++) {
		obstacles[i].x = next_random(noise);
		obstacles[i].y = next_random(noise);
	}
}

int main(void)
{
	static struct point obstacles[OBSTACLES];
	uint32_t noise = 2;
	pthread_t lidar;
	if (pthread_create(&lidar, NULL, run_lidar, NULL) != 0)
		return 1;
	for (;;) {
		update_map(obstacles, &noise);
		plan_path(obstacles);
	}
}
