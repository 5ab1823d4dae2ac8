// What the caller's side, the server and the workers share.
#pragma once

#include "support/worker/worker.h"

#include <stdint.h>
#include <sys/types.h>

// The server's socket, and then each worker's, is moved here, where handlers that get no context
// can find it.
enum { CHANNEL = 3 };

enum { WORKER_CPU_SECONDS = 120 };

typedef enum MessageKind {
    MESSAGE_TASK, // (the task's offset from workers_run, limit its time?, the folder, the request)
    MESSAGE_RESULT,
    MESSAGE_ERROR, // this and the rest hold (an ErrorKind, text)
    MESSAGE_BLAME,
    MESSAGE_DEATH,
} MessageKind;

#define MESSAGE_TASK_TYPE "(xb^ayv)"
#define MESSAGE_TEXT_TYPE "(i^ay)"

// message.c. Each gives false or NULL when the other side is gone.

// Frees the value if it is floating.
bool message_send(int socket, MessageKind kind, GVariant *value);
bool message_send_text(int socket, MessageKind kind, ErrorKind error, const char *text);
GVariant *message_receive(int socket, MessageKind *kind);

// A new worker's socket and its shared file, which may be -1.
bool message_send_files(int socket, const int files[2]);
bool message_receive_files(int socket, int files[2]);

// start.c: starts a server with this as its CHANNEL. Gives 0 or an errno.
int server_spawn(int socket, pid_t *process);

// server.c: forks a worker for each socket that arrives on CHANNEL, until that is closed.
G_NORETURN void server_run(void);
