// A message is a header, then a serialised variant.
#include "support/worker/private.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct MessageHeader {
    uint64_t kind, size;
} MessageHeader;

// Sends or receives all of the bytes.
static bool transfer(int socket, bool sending, const void *bytes, size_t size) {
    for (char *at = (char *)bytes; size > 0;) {
        ssize_t done = TEMP_FAILURE_RETRY(sending ? send(socket, at, size, MSG_NOSIGNAL)
                                                  : recv(socket, at, size, 0));
        if (done <= 0)
            return false;
        at += done;
        size -= (size_t)done;
    }
    return true;
}

bool message_send(int socket, MessageKind kind, GVariant *value) {
    g_autoptr(GVariant) boxed = g_variant_ref_sink(g_variant_new_variant(value));
    MessageHeader header = {kind, g_variant_get_size(boxed)};
    return transfer(socket, true, &header, sizeof header) &&
           transfer(socket, true, g_variant_get_data(boxed), header.size);
}

bool message_send_text(int socket, MessageKind kind, ErrorKind error, const char *text) {
    return message_send(socket, kind, g_variant_new(MESSAGE_TEXT_TYPE, error, text));
}

GVariant *message_receive(int socket, MessageKind *kind) {
    MessageHeader header = {0};
    if (!transfer(socket, false, &header, sizeof header))
        return NULL;
    char *body = g_try_malloc(header.size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(body, body ? header.size : 0);
    if (!body || !transfer(socket, false, body, header.size))
        return NULL;
    *kind = (MessageKind)header.kind;
    g_autoptr(GVariant) boxed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARIANT, bytes, FALSE));
    return g_variant_get_variant(boxed);
}

static bool transfer_files(int socket, bool sending, int files[2]) {
    size_t size = (sending && files[1] < 0 ? 1 : 2) * sizeof(int);
    char byte = 0;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(size)};
    struct cmsghdr *rights = (struct cmsghdr *)control;
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), files, size);
    ssize_t done = TEMP_FAILURE_RETRY(sending ? sendmsg(socket, &message, MSG_NOSIGNAL)
                                              : recvmsg(socket, &message, 0));
    memcpy(files, CMSG_DATA(rights), size);
    return done > 0;
}

bool message_send_files(int socket, const int files[2]) {
    return transfer_files(socket, true, (int[]){files[0], files[1]});
}

bool message_receive_files(int socket, int files[2]) {
    files[0] = files[1] = -1;
    return transfer_files(socket, false, files);
}
