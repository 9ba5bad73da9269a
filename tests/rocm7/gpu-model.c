/* SPDX-License-Identifier: MIT */
/*
 * A software GPU, which ROCr 7 loads from HSA_MODEL_LIB in place of the kernel's driver. It reports
 * each packet of each queue as done, and runs nothing. The layouts are those of version 0.4 of
 * ROCr's model interface, and of the HSA standard's packets.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

typedef void event_fn(void *data, unsigned event);

struct gpu {
	char *memory; /* where the GPU's address 0 is */
	event_fn *set_event;
	void *event_data;
};

struct queue_addresses {
	uint64_t ring, write_index, read_index;
	uint64_t *doorbell;
	uint32_t ring_bytes, type;
};

struct queue {
	const struct gpu *gpu;
	struct queue_addresses at;
	pthread_t thread;
	atomic_bool closed;
};

struct packet {
	_Atomic uint16_t header; /* its low byte is the type */
	char arguments[54];
	uint64_t completion_signal;
};

struct signal {
	int64_t kind;
	_Atomic int64_t value;
	uint64_t mailbox;
	uint32_t event;
};

enum {
	EMPTY_PACKET = 1
};

/* False if the queue is empty. */
static bool finish_packet(const struct queue *queue)
{
	const struct gpu *const gpu = queue->gpu;
	struct packet *const ring = (void *)(gpu->memory + queue->at.ring);
	_Atomic uint64_t *const next = (void *)(gpu->memory + queue->at.read_index);
	struct packet *const packet = &ring[*next % (queue->at.ring_bytes / sizeof *ring)];

	if ((uint8_t)packet->header == EMPTY_PACKET)
		return false;

	const uint64_t address = packet->completion_signal;
	packet->header = EMPTY_PACKET;
	*next += 1;
	if (address != 0) {
		struct signal *const signal = (void *)(gpu->memory + address);
		const uint32_t event = signal->event;

		signal->value -= 1;
		gpu->set_event(gpu->event_data, event);
	}
	return true;
}

static void *watch_queue(void *data)
{
	struct queue *const queue = data;

	while (!queue->closed)
		if (!finish_packet(queue))
			nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
	return NULL;
}

static struct queue *open_queue(struct gpu *gpu, const struct queue_addresses *addresses)
{
	struct queue *const queue = calloc(1, sizeof *queue);

	if (!queue)
		abort();
	queue->gpu = gpu;
	queue->at = *addresses;
	if (pthread_create(&queue->thread, NULL, watch_queue, queue) != 0)
		abort();
	return queue;
}

static void close_queue(struct gpu *gpu, struct queue *queue)
{
	(void)gpu;
	queue->closed = true;
	pthread_join(queue->thread, NULL);
	free(queue);
}

static struct gpu *new_gpu(void)
{
	return calloc(1, sizeof(struct gpu));
}

static void set_memory(struct gpu *gpu, void *memory, uint64_t size)
{
	(void)size;
	gpu->memory = memory;
}

static void set_event_function(struct gpu *gpu, event_fn *function, void *data)
{
	gpu->set_event = function;
	gpu->event_data = data;
}

static void do_nothing(void)
{
}

struct model {
	uint32_t major, minor;
	struct gpu *(*create)(void);
	void (*destroy)(void *gpu);
	void (*set_memory)(struct gpu *gpu, void *memory, uint64_t size);
	void (*allocated)(void), (*freed)(void), (*set_notify)(void), (*set_wait)(void);
	struct queue *(*open_queue)(struct gpu *gpu, const struct queue_addresses *addresses);
	void (*set_event_function)(struct gpu *gpu, event_fn *function, void *data);
	void (*close_queue)(struct gpu *gpu, struct queue *queue);
};

const struct model *get_hsakmt_model_functions(void);

const struct model *get_hsakmt_model_functions(void)
{
	static const struct model model = {
		.minor = 4,
		.create = new_gpu,
		.destroy = free,
		.set_memory = set_memory,
		.allocated = do_nothing,
		.freed = do_nothing,
		.set_notify = do_nothing,
		.set_wait = do_nothing,
		.open_queue = open_queue,
		.set_event_function = set_event_function,
		.close_queue = close_queue,
	};

	return &model;
}
