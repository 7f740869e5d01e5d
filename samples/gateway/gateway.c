// A server that keeps growing: a session whose client hangs up is never freed. Its routing table is far larger than
// that leak, but constant, and its replies come and go.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))
#define ROUTES_SIZE (8 << 20)
#define MICROSECONDS_PER_CLIENT 25000

struct session {
	char buffer[4000];
};

static void *volatile latest;

SEPARATE static void load_routes(void)
{
	latest = memset(malloc(ROUTES_SIZE), 1, ROUTES_SIZE);
}

SEPARATE static struct session *open_session(void)
{
	struct session *session = malloc(sizeof(*session));
	return latest = memset(session, 1, sizeof(*session));
}

SEPARATE static void send_reply(void)
{
	latest = malloc(700);
	free(latest);
}

SEPARATE static void serve_client(int hangs_up)
{
	struct session *session = open_session();
	if (hangs_up)
		return;
	send_reply();
	free(session);
}

int main(void)
{
	load_routes();
	for (unsigned client = 0;; client++) {
		serve_client(client % 2 == 0);
		usleep(MICROSECONDS_PER_CLIENT);
	}
}
