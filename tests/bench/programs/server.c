/*
 * server ROUNDS: four workers answer requests from two clients, over sockets and with a shared
 * cache. ROUNDS is how often a request's body is hashed, which is nearly all of the work.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	WORKERS = 4,
	CLIENTS = 2,
	REQUESTS = 400, // of each client
	BODY_WORDS = 512,
	CACHE_SLOTS = 1 << 16,
};

struct request {
	int reply_fd;
	uint64_t body[BODY_WORDS];
};

static int queue[2], rounds;
static uint64_t cache[CACHE_SLOTS];
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

static __attribute__((noinline)) uint64_t hash_body(const struct request *request, uint64_t hash)
{
	for (int i = 0; i < BODY_WORDS; i++)
		hash = (hash ^ hash >> 29 ^ request->body[i]) * 0x9e3779b97f4a7c15;
	return hash;
}

static void *serve(void *unused)
{
	struct request request;
	while (read(queue[0], &request, sizeof(request)) > 0) {
		uint64_t hash = 0;
		for (int i = 0; i < rounds; i++)
			hash = hash_body(&request, hash);
		pthread_mutex_lock(&cache_lock);
		hash += cache[hash % CACHE_SLOTS]++;
		pthread_mutex_unlock(&cache_lock);
		if (write(request.reply_fd, &hash, sizeof(hash)) < 0)
			abort();
	}
	return unused;
}

static void *ask(void *unused)
{
	int replies[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, replies))
		abort();
	struct request request = { replies[1] };
	for (int i = 0; i < REQUESTS; i++)
		if (write(queue[1], &request, sizeof(request)) < 0 ||
		    read(replies[0], &request.body[i % BODY_WORDS], sizeof(uint64_t)) < 0)
			abort();
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 2 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, queue))
		return 2;
	rounds = atoi(argv[1]);
	pthread_t workers[WORKERS], clients[CLIENTS];
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, serve, NULL);
	for (int i = 0; i < CLIENTS; i++)
		pthread_create(&clients[i], NULL, ask, NULL);
	for (int i = 0; i < CLIENTS; i++)
		pthread_join(clients[i], NULL);
	close(queue[1]);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
}
